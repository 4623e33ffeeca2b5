// A form's fields, each with its label, its hint and a place for its own problem.

import { element, marked, show } from "./dom.js";
import { count } from "./format.js";
import { HIGHEST_ID, wholeNumber } from "./numbers.js";
import { prose } from "./widgets.js";

/**
 * @typedef {object} Options
 * @property {string} [value]
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [isRequired]
 * @property {RegExp} [about] Matches those of the server's refusals that are about this field.
 */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {HTMLElement} box Hiding it leaves the field out of its form.
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @property {() => string} read Gives "" if it is not filled in, and throws if it is not valid.
 * @property {(message?: string) => void} complain
 * @property {RegExp} [about]
 */

/** Longer than any valid value, and short enough for the server to read. */
const MAX_LENGTH = 1000;

let fieldsMade = 0;

/**
 * @param {string} name
 * @param {string} title
 * @param {Field["control"]} control
 * @param {Options} options
 * @param {(text: string) => string} check
 * @returns {Field}
 */
function field(name, title, control, { value, hint, placeholder, isRequired, about }, check) {
  const id = `field-${++fieldsMade}`;
  const problem = marked(element("div", "complaint"), { id: `${id}-problem`, role: "alert" });
  const help = marked(element("div", "hint", hint), { id: `${id}-hint` });
  marked(control, { id, name, "aria-describedby": `${problem.id} ${help.id}` });
  if (placeholder) marked(control, { placeholder });
  if (value) control.value = value;
  control.required = !!isRequired;
  const box = element("div", "field", marked(element("label", "", title), { for: id }), control, problem, help);

  /** @param {string} [message] */
  function complain(message) {
    control.ariaInvalid = message ? "true" : null;
    show(problem, message && prose(message));
  }
  function read() {
    const isBlank = control.value.trim() === "";
    if (isBlank && control.required) throw new Error("this is needed");
    return isBlank ? "" : check(control.value);
  }
  control.addEventListener("input", () => complain());
  return { name, box, control, read, complain, about };
}

const input = () => marked(element("input", ""), { autocomplete: "off", autocapitalize: "off", spellcheck: "false" });

/** @param {string} text */
const trimmed = (text) => text.trim();

/** @param {string} name @param {string} title @param {Options} [options] @param {(text: string) => string} [check] */
export function textField(name, title, options = {}, check = trimmed) {
  return field(name, title, input(), options, (text) => {
    if (text.length > MAX_LENGTH) throw new Error(`this has ${count(text.length)} characters, which is far too many`);
    return check(text);
  });
}

/** @param {string} name @param {string} title @param {Options} options */
export const linesField = (name, title, options) =>
  field(name, title, marked(element("textarea", "mono"), { rows: 4, spellcheck: "false" }), options, trimmed);

/**
 * Its value is in plain digits. If it was typed otherwise, it says how it was read.
 * @param {string} name
 * @param {string} title
 * @param {Options & { least?: bigint, most?: bigint }} [options]
 */
export function numberField(name, title, { least = 1n, most = HIGHEST_ID, ...options } = {}) {
  const made = textField(name, title, options, (text) => {
    const number = wholeNumber(text.trim());
    if (number === undefined) throw new Error("write a whole number, such as 1000, 1,000 or 1e6");
    if (number < least || number > most) throw new Error(`choose from ${count(least)} to ${count(most)}`);
    return `${number}`;
  });
  const echo = element("div", "hint");
  made.control.after(echo);
  made.control.addEventListener("input", () => {
    const number = /e/i.test(made.control.value) ? wholeNumber(made.control.value.trim()) : undefined;
    show(echo, number !== undefined && number <= most && `That is ${count(number)}.`);
  });
  return made;
}

/** @param {string} name @param {string} title @param {Record<string, string>} choices @param {Options} [options] */
export function choiceField(name, title, choices, { value = "", ...options } = {}) {
  const items = Object.entries(choices).map(([key, text]) => new Option(text, key, false, key === value));
  return field(name, title, element("select", "", ...items), options, trimmed);
}

/** Its value is "true" or "". @param {string} name @param {string} title @param {Options} [options] @returns {Field} */
export function checkField(name, title, { value, isRequired, ...options } = {}) {
  const control = marked(element("input", ""), { type: "checkbox", value: "true" });
  control.checked = value === "true";
  const made = field(name, title, control, options, trimmed);
  made.box.classList.add("check");
  made.box.prepend(control);
  function read() {
    if (isRequired && !control.checked) throw new Error("tick this to go on");
    return control.checked ? "true" : "";
  }
  return { ...made, read };
}

/** Offers values while the user types. @param {Field} field @param {HTMLOptionElement[]} options */
export function suggest({ box, control }, options) {
  const list = box.querySelector("datalist") ?? box.appendChild(element("datalist", ""));
  list.id = `${control.id}-list`;
  control.setAttribute("list", list.id);
  list.replaceChildren(...options);
}
