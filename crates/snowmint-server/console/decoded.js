// What an ID was found to hold.

/** @import { Child } from "./dom.js" */
/** @import { Decoded, DecodedSerial, Interpretation } from "./types.js" */

import { addressOfNamespace } from "./address.js";
import { drawBits, fieldsOf } from "./bits.js";
import { element } from "./dom.js";
import { exactTime } from "./format.js";
import { badge, breakable, facts, faint, heading, link, note, prose } from "./widgets.js";

/** @param {string} id @param {string} [namespace] */
const title = (id, namespace) =>
  heading(element("h2", "mono figure", id), namespace && link(addressOfNamespace(namespace), breakable(namespace)));

/** @param {DecodedSerial} parts @param {string} namespace @returns {Child[]} */
export const decodedSerial = ({ id, scope, period, number }, namespace) => [
  title(id, namespace),
  facts([["scope", scope], ["period", period], ["number", number]]),
];

/** @param {Decoded} decoded @param {string} [namespace] @returns {Child[]} */
export function decodedId({ id, readings, warnings }, namespace) {
  const top = [title(id, namespace), ...warnings.map((warning) => note("warning", prose(warning)))];
  if (namespace) {
    const plain = faint("This namespace's IDs are plain numbers, which hold no time and no worker.");
    return [...top, ...(readings[0] ? partsOf(BigInt(id), readings[0]) : [plain])];
  }
  if (readings.length === 0) return top;
  const guesses = readings.map((reading, rank) => {
    const when = element("span", "whole", exactTime(reading.unix_ms));
    const summary = element("summary", "", element("strong", "", reading.definition.preset), " ", when);
    const guess = element("details", "", summary, element("div", "stack", ...partsOf(BigInt(id), reading)));
    guess.open = rank === 0;
    return element("li", "", guess);
  });
  const caution = faint("An ID does not name its layout. These presets give it a plausible time, the latest first.");
  return [...top, caution, element("ol", "guesses", ...guesses)];
}

/** @param {bigint} id @param {Interpretation} reading @returns {Child[]} */
function partsOf(id, { definition: { layout = "" }, unix_ms, fallback }) {
  /** @type {[string, Child][]} */
  const fields = fieldsOf(layout, id).map(({ name, value }) => {
    if (name !== "time") return [name, `${value}`];
    return [name, fallback ? badge("warning", "None: a fallback ID counts instead") : `${exactTime(unix_ms)} (tick ${value})`];
  });
  return [drawBits(layout, id), facts(fields)];
}
