// A Snowflake namespace's slots, and who holds them.

/** @import { Child } from "./dom.js" */
/** @import { Slot, Status } from "./types.js" */

import { element, marked } from "./dom.js";
import { count, digits, time } from "./format.js";
import { badge, faint, heading, nodeName, table } from "./widgets.js";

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

/** @param {Status} status @param {Child} age Says that the status is old, if it is. @returns {Child[]} */
export function slotsOf(status, age) {
  const { slots, workers } = status;
  const [used, all] = [digits(status, "workers_used") ?? 0, digits(status, "workers") ?? 0];
  const perCell = Math.ceil((workers ?? 1) / MAX_CELLS);
  const legend = [...STATES, { tone: "", name: "Never used" }].map(({ tone, name }) =>
    element("span", "", element("i", tone), name),
  );
  if (perCell > 1) legend.push(element("span", "", `Each square is ${count(perCell)} slots`));
  const held = slots
    .filter((slot) => slot.holder || slot.is_damaged)
    .sort((a, b) => rankOf(a) - rankOf(b) || a.worker - b.worker);
  const rows = held.slice(0, MAX_ROWS).map((slot) => ({
    key: `${slot.worker}`,
    cells: [
      slot.holder ? nodeName(slot.holder) : "Unknown",
      `${digits(slot, "worker")}${slot.is_pinned ? " (pinned)" : ""}`,
      time(slot.until_ms),
      age ? badge("quiet", "Unknown") : badge(STATES[rankOf(slot)].tone, STATES[rankOf(slot)].name),
    ],
  }));
  return [
    heading(element("h2", "", "Slots"), age || faint(`${count(used)} of ${count(all)} used`)),
    slotMap(slots, workers ?? 1, perCell),
    element("div", "legend", ...legend),
    rows.length > 0 && table([["Holder"], ["Worker"], ["Granted until"], ["State"]], rows),
    held.length > MAX_ROWS && faint(`${count(held.length - MAX_ROWS)} more; “snowmint status” lists them all.`),
  ];
}

/** @param {Slot[]} slots @param {number} workers @param {number} perCell */
function slotMap(slots, workers, perCell) {
  const cells = Array.from({ length: Math.ceil(workers / perCell) }, () => element("i", ""));
  for (const slot of slots.toSorted((a, b) => rankOf(b) - rankOf(a))) {
    const cell = cells[Math.floor(slot.worker / perCell)];
    const { tone, name } = STATES[rankOf(slot)];
    if (cell) marked(cell, { class: tone, title: `Worker ${slot.worker}: ${slot.holder ?? name}` });
  }
  const description = "Map of the slots. The table below lists their holders.";
  return marked(element("div", "slots", ...cells), { role: "img", "aria-label": description });
}
