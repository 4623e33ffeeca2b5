// What all forms do alike: check their fields, show that they are busy, and say what went wrong.

/** @import { Child } from "./dom.js" */
/** @import { Field } from "./fields.js" */

import { element, show } from "./dom.js";
import { failedWith, leavesDoubt, messageOf } from "./http.js";
import { announcer, note, prose } from "./widgets.js";

/**
 * @template Result
 * @typedef {object} Form
 * @property {Field[]} fields
 * @property {string} verb The button's text.
 * @property {string} busy The button's text while it waits.
 * @property {(values: Record<string, string>) => Promise<Result>} send Gets the fields that are filled in.
 * @property {(result: Result) => void} done Not called for a request that was dropped.
 * @property {string} [doubt] For a change: what to do if its outcome is unknown.
 */

/**
 * The caller lays out `submit` and `problem` inside `form`.
 * @template Result
 * @param {Form<Result>} options
 */
export function makeForm({ fields, verb, busy, send, done, doubt }) {
  const [form, submit, problem] = [element("form", "stack"), element("button", "primary", verb), announcer("alert")];
  form.noValidate = true;
  let turn = 0;

  const isBusy = () => form.ariaBusy === "true";

  /** A disabled button would lose the keyboard's focus. @param {boolean} isWaiting */
  function showBusy(isWaiting) {
    form.ariaBusy = submit.ariaDisabled = isWaiting ? "true" : null;
    submit.textContent = isWaiting ? busy : verb;
  }

  /** Forgets the request that is on its way, and what the last one left. */
  function drop() {
    turn++;
    showBusy(false);
    show(problem);
    for (const field of fields) field.complain();
  }

  /** @param {boolean} [movesFocus] Whether a field that is wrong gets the focus. */
  async function run(movesFocus = true) {
    drop();
    const own = turn;
    const offered = fields.filter(({ box }) => !box.closest("[hidden]"));
    const { values, wrong } = readAll(offered);
    if (wrong) return movesFocus && wrong.control.focus();
    showBusy(true);
    const outcome = await send(values).then((result) => ({ result }), (error) => ({ error }));
    if (own !== turn || !form.isConnected) return;
    showBusy(false);
    if ("result" in outcome) return done(outcome.result);
    const blamed = offered.find((field) => isAbout(outcome.error, field));
    if (!blamed) return show(problem, explain(outcome.error, doubt));
    blamed.complain(messageOf(outcome.error));
    if (movesFocus) blamed.control.focus();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!isBusy()) run();
  });
  return { form, submit, problem, run, drop, isBusy };
}

/** @param {Field[]} fields */
function readAll(fields) {
  /** @type {Record<string, string>} */
  const values = {};
  let wrong;
  for (const field of fields) {
    try {
      const value = field.read();
      if (value) values[field.name] = value;
    } catch (error) {
      field.complain(messageOf(error));
      wrong ??= field;
    }
  }
  return { values, wrong };
}

/** @param {unknown} error @param {Field} field */
function isAbout(error, { about }) {
  // The user's own text is in quotes, and must not decide which field is meant.
  const words = messageOf(error).replace(/"(\\.|[^"\\])*"/g, '""');
  return failedWith(error, "invalid-input", "conflict", "unknown-namespace", "forbidden") && about?.test(words);
}

/** @param {unknown} error @param {string} [doubt] @returns {Child} */
function explain(error, doubt) {
  const reason = prose(messageOf(error));
  if (!doubt || !leavesDoubt(error)) return note("bad", reason);
  return note("warning", element("strong", "", "The outcome is unknown."), " ", reason, " ", doubt);
}
