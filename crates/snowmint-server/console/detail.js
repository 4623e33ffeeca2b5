// One namespace, as the store sees it: its slots and their holders, or its counter.

/** @import { Skipped, Slot, Status } from "./types.js" */
/** @import { Child } from "./dom.js" */

import { drawBits } from "./bits.js";
import { badge, element, facts } from "./dom.js";
import { count, describe, roughly, span, time } from "./format.js";

const MAX_CELLS = 1024;
const MAX_ROWS = 50;

/** In order of precedence, for a cell that stands for several slots. */
const STATES = /** @type {const} */ ([
  { tone: "bad", name: "Damaged" },
  { tone: "good", name: "Held" },
  { tone: "warning", name: "Holder silent" },
  { tone: "quiet", name: "Released" },
]);

/** @param {Slot} slot */
const rankOf = (slot) => (slot.is_damaged ? 0 : slot.is_live ? 1 : slot.holder ? 2 : 3);

/** @param {Status} status @returns {Child[]} */
export function detailOf(status) {
  const { name, definition, floor } = status.namespace;
  const summary = status.workers
    ? `${count(status.workers_used ?? 0)} of ${count(status.workers)} slots used`
    : describe(definition);
  const heading = element("div", "heading", element("h2", "", name), element("p", "faint", summary));
  const notes = [
    floor && `Advanced past ${floor}.`,
    definition.failover_gap && `Its fail-over gap is ${count(BigInt(definition.failover_gap))}.`,
    definition.public && `Its public IDs start with ${definition.public}_.`,
    status.skipped && `It last skipped ${describeSkipped(status.skipped)}.`,
  ].flatMap((note) => (note ? [element("p", "faint", note)] : []));
  const body = definition.layout ? slots : definition.pattern ? serial : numbers;
  return [heading, ...body(status), ...notes];
}

/** @param {Skipped} skipped */
function describeSkipped({ first_id, last_id, until_ms, workers, numbers }) {
  if (numbers) return `${count(BigInt(numbers))} numbers in each scope${until_ms ? `, until ${time(until_ms)}` : ""}`;
  const parts = [
    first_id && `${first_id} to ${last_id}`,
    until_ms && `ID time up to ${time(until_ms)}`,
    workers && `${count(workers)} of its workers`,
  ];
  return parts.filter(Boolean).join(", and ");
}

/** @param {Status} status */
function slots({ namespace: { definition }, slots, workers, end_ms }) {
  const perCell = Math.ceil((workers ?? 1) / MAX_CELLS);
  const legend = [...STATES, { tone: "", name: "Never used" }].map(({ tone, name }) =>
    element("span", "", element("i", tone), name),
  );
  if (perCell > 1) legend.push(element("span", "", `Each square is ${count(perCell)} slots`));
  const rows = slots
    .toSorted((a, b) => rankOf(a) - rankOf(b) || a.worker - b.worker)
    .filter((slot) => slot.holder || slot.is_damaged)
    .map((slot) => [
      `${slot.worker}${slot.is_pinned ? " (pinned)" : ""}`,
      slot.holder ?? "",
      time(slot.until_ms),
      badge(STATES[rankOf(slot)].tone, STATES[rankOf(slot)].name),
    ]);
  const ticks = `Ticks of ${span(definition.tick_ms ?? 0)} from ${time(definition.epoch_ms ?? 0)}`;
  return [
    drawBits(definition.layout ?? ""),
    slotMap(slots, workers ?? 1, perCell),
    element("div", "legend", ...legend),
    ...table(["Worker", "Holder", "Granted until", "State"], rows, "No node holds a slot."),
    element("p", "faint", `${ticks}, until ${time(end_ms ?? 0)}.`),
  ];
}

/** @param {Slot[]} slots @param {number} workers @param {number} perCell */
function slotMap(slots, workers, perCell) {
  const cells = Array.from({ length: Math.ceil(workers / perCell) }, () => element("i", ""));
  for (const slot of slots.toSorted((a, b) => rankOf(b) - rankOf(a))) {
    const cell = cells[Math.floor(slot.worker / perCell)];
    const { tone, name } = STATES[rankOf(slot)];
    cell?.setAttribute("class", tone);
    cell?.setAttribute("title", `Worker ${slot.worker}: ${slot.holder ?? name}`);
  }
  const map = element("div", "slots", ...cells);
  map.role = "img";
  map.ariaLabel = "Map of the slots. The table below lists their holders.";
  return map;
}

/** @param {Status} status */
function serial({ namespace: { definition } }) {
  return [
    facts([
      ["Pattern", element("span", "mono", definition.pattern ?? "")],
      ["Time zone", definition.zone ?? ""],
      ["Order across nodes", definition.step ? "None" : "Strict"],
    ]),
  ];
}

/** @param {Status} status */
function numbers({ next_unreserved, ids_left, nodes }) {
  const rows = nodes.map(({ node, ids_in_hand }) => [node, count(ids_in_hand ?? 0)]);
  return [
    facts([
      ["Next unreserved", element("span", "mono", next_unreserved ?? "none")],
      ["Numbers left", roughly(ids_left ?? 0)],
    ]),
    ...table(["Node", "Numbers in hand"], rows, "No node holds any numbers."),
  ];
}

/** @param {string[]} titles @param {Child[][]} rows @param {string} ifEmpty */
function table(titles, rows, ifEmpty) {
  if (rows.length === 0) return [element("p", "faint", ifEmpty)];
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const body = element("tbody", "", ...rows.slice(0, MAX_ROWS).map((cells) => row("td", cells)));
  const shown = element("table", "", element("thead", "", row("th", titles)), body);
  const more = `${count(rows.length - MAX_ROWS)} more; “snowmint status” lists them all.`;
  return rows.length > MAX_ROWS ? [shown, element("p", "faint", more)] : [shown];
}
