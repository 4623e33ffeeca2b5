// Fields that several forms share.

import { numberField, textField } from "./fields.js";

const MAX_NAME = 128;

/** A name goes into a path, where the server could not say what is wrong with it. @param {string} text */
export function checkName(text) {
  const name = text.trim();
  const [stray] = /[^A-Za-z0-9._:-]/u.exec(name) ?? [];
  if (stray) throw new Error(`a name cannot hold ${stray === " " ? "a space" : `“${stray}”`}; use letters, digits and \`._:-\``);
  if (/^[._:-]/.test(name)) throw new Error("a name starts with a letter or a digit");
  if (name.length > MAX_NAME) throw new Error(`this has ${name.length} characters, and a name has at most ${MAX_NAME}`);
  return name;
}

/** @param {string | undefined} value @param {string} [more] */
export const stepField = (value, more = "") =>
  numberField("step", "Step", { value, hint: `The smallest range that a node reserves. ${more}`, about: /^step/ });

/** @param {string | undefined} value @param {string} [more] */
export const maxStepField = (value, more = "") =>
  numberField("max_step", "Max step", { value, hint: `The largest range that a node reserves. ${more}` });

/** @param {string | undefined} value @param {string} [more] */
export const gapField = (value, more = "") =>
  numberField("failover_gap", "Fail-over gap", {
    value,
    hint: `How many numbers to skip when the store may have lost writes. ${more}`,
    about: /^failover-gap/,
  });

export const prefixField = () =>
  textField("public", "Prefix of public IDs", {
    hint: "Such as ord, for IDs in URLs. Once set, it can never be changed.",
    about: /prefix/,
  });
