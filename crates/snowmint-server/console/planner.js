// From needs to a kind and a layout, and on to the namespace itself.

/** @import { Child } from "./dom.js" */
/** @import { Definition, Plan } from "./types.js" */

import { replaceState } from "./address.js";
import * as api from "./api.js";
import { drawBits } from "./bits.js";
import { openCreation } from "./create.js";
import { element, marked, replace } from "./dom.js";
import { checkField, choiceField, numberField } from "./fields.js";
import { makeForm } from "./form.js";
import { digits } from "./format.js";
import { may } from "./session.js";
import { button, card, facts, faint, heading, note, prose } from "./widgets.js";

const ORDERS = { any: "Does not matter", time: "By time, as clocks agree", strict: "Strictly rising" };
const TYPING_MS = 300;

/** @param {Record<string, string>} state @param {AbortSignal} signal */
export function plannerPage(state, signal) {
  /** @param {string} name @param {string} title @param {string} usual @param {bigint} [most] */
  const figure = (name, title, usual, most) => numberField(name, title, { value: state[name] ?? usual, most, isRequired: true });
  /** @param {string} name @param {string} title */
  const wish = (name, title) => checkField(name, title, { value: state[name] });
  const figures = [
    figure("nodes", "Nodes", "20"),
    figure("rate", "IDs a second, each", "10,000"),
    figure("years", "Years", "30", 1000n),
    figure("shards", "Shards", "1"),
  ];
  const wishes = [
    choiceField("order", "Order across nodes", ORDERS, { value: state.order }),
    wish("js_safe", "Fit a JavaScript number"),
    wish("churn", "Nodes are often killed"),
    wish("no_clock_risk", "Depend on no clock"),
  ];
  const fields = [...figures, ...wishes];
  const result = marked(card("plan"), { "aria-live": "polite" });
  const { form, submit, problem, run, drop } = makeForm({
    fields,
    verb: "Plan",
    busy: "Planning…",
    send: (needs) => Promise.all([api.plan(needs), api.layouts()]),
    done([plan, presets]) {
      replace(result, ...planOf(plan, presets));
      result.inert = false;
    },
  });

  let typing = 0;
  /** The last plan is greyed out until the next replaces it, and goes if there is none. */
  async function replan() {
    await run(false);
    if (result.inert && form.ariaBusy !== "true") replace(result);
  }
  form.addEventListener("input", () => {
    drop();
    result.inert = true;
    const typed = new FormData(form);
    replaceState(Object.fromEntries(fields.map(({ name }) => [name, `${typed.get(name) ?? ""}`])));
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || replan(), TYPING_MS);
  });
  const pairs = element("div", "pairs", ...figures.map(({ box }) => box));
  form.append(element("h1", "", "What you need"), pairs, ...wishes.map(({ box }) => box), problem, submit);
  replan();
  return [element("div", "columns form-first", card("planner", form), result)];
}

/** @param {string[]} items */
const list = (items) => element("ul", "", ...items.map((item) => element("li", "", prose(item))));

/** @param {Plan} plan @param {Definition[]} presets @returns {Child[]} */
function planOf({ kind, layout, worker_count, command, request, reasons, alternatives, contract }, presets) {
  const bits = presets.find(({ preset }) => preset === layout)?.layout ?? layout;
  const options = Object.fromEntries(Object.keys(request).map((key) => [key, digits(request, key) ?? ""]));
  const create = may("admin") ? button("Create this namespace", () => openCreation(options), "primary") : faint("This token may not create it.");
  const setting = `give each node \`worker-count = ${worker_count}\` for this namespace. That is a setting of the nodes, which creating it does not make`;
  return [
    element("h2", "", `Use a ${kind} namespace`, layout && " with layout ", layout && element("code", "", layout)),
    bits && drawBits(bits),
    list(reasons),
    element("h3", "", "What it promises"),
    facts([
      ["Limits", prose(contract.limits)],
      ["Time", prose(contract.time)],
      ["Order", prose(contract.concurrency)],
      ["Overload", prose(contract.exhaustion)],
      ["Rollback", prose(contract.rollback)],
    ]),
    ...(alternatives.length > 0 ? [element("h3", "", "Alternatives"), list(alternatives)] : []),
    worker_count > 1 && note("warning", prose(setting)),
    element("pre", "", ...command.split(/( )/).map((word) => (word === " " ? word : element("span", "whole", word)))),
    heading(create),
  ];
}
