// A namespace's whole definition, and how far it has got. Nothing here is rounded.

/** @import { Child } from "./dom.js" */
/** @import { Definition, Skipped, Status } from "./types.js" */

import { drawBits } from "./bits.js";
import { element } from "./dom.js";
import { count, digits, exactTime, time } from "./format.js";
import { breakable, facts, mono } from "./widgets.js";

/** @param {boolean | undefined} isSo */
const yesOrNo = (isSo) => (isSo ? "Yes" : "No");

/** @param {string | null | undefined} digits */
const size = (digits) => digits && count(digits);

/** @param {Status} status @returns {Child[]} */
export function definitionOf(status) {
  const { definition, floor, is_retired } = status.namespace;
  const { kind, layout, pattern, failover_gap, js_safe, public: prefix } = definition;
  const ofKind = layout ? snowflakeFacts(status) : pattern ? serialFacts(definition) : numberFacts(status);
  return [
    layout && drawBits(layout),
    facts([
      ["Kind", kind],
      ...ofKind,
      ["Fail-over gap", size(failover_gap)],
      ["Public IDs", !pattern && (prefix ? mono(`${prefix}_…`) : "None")],
      ["Fits JavaScript", !pattern && yesOrNo(js_safe)],
      ["Advanced past", floor && mono(floor)],
      ["Last skipped", status.skipped && describeSkipped(status.skipped)],
      ["Retired", yesOrNo(is_retired)],
    ]),
  ];
}

/** @param {Status} status @returns {[string, Child][]} */
function snowflakeFacts({ namespace: { definition }, end_ms }) {
  const { preset, layout = "", tick_ms = 0, epoch_ms = 0, worker_range, fallback, once } = definition;
  return [
    ["Preset", preset],
    ["Layout", element("span", "mono", breakable(layout))],
    ["Tick", `${count(tick_ms)} ms`],
    ["Epoch", exactTime(epoch_ms)],
    ["Lasts until", end_ms !== null && exactTime(end_ms)],
    ["Worker range", worker_range ?? "All"],
    ["Fallback worker", yesOrNo(fallback)],
    ["Reuses workers", yesOrNo(!once)],
  ];
}

/** @param {Status} status @returns {[string, Child][]} */
function numberFacts(status) {
  const { namespace: { definition }, next_unreserved } = status;
  return [
    ["First ID", definition.start && mono(definition.start)],
    ["Step", size(digits(definition, "step"))],
    ["Max step", size(digits(definition, "max_step"))],
    ["Next unreserved", next_unreserved ? mono(next_unreserved) : "None"],
    ["Numbers left", size(digits(status, "ids_left"))],
  ];
}

/** @param {Definition} definition @returns {[string, Child][]} */
const serialFacts = (definition) => [
  ["Pattern", mono(definition.pattern ?? "")],
  ["Time zone", definition.zone],
  ["Step", size(digits(definition, "step")) ?? "None, so order is strict"],
];

/** @param {Skipped} skipped */
function describeSkipped({ first_id, last_id, until_ms, workers, numbers }) {
  if (numbers) return `${count(numbers)} numbers in each scope${until_ms ? `, until ${time(until_ms)}` : ""}`;
  const parts = [
    first_id && `${first_id} to ${last_id}`,
    until_ms && `ID time up to ${time(until_ms)}`,
    workers && `${count(workers)} of its workers`,
  ];
  return parts.filter(Boolean).join(", and ");
}
