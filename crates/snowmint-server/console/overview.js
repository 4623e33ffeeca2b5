/** @import { Health, Listing, Namespace, Snapshot, Store, Unreadable } from "./types.js" */

import * as api from "./api.js";
import { detailOf } from "./detail.js";
import { badge, element, find, messageOf, prose, show } from "./dom.js";
import { liveNodes, showEvents, showGeneration, showNodes } from "./fleet.js";
import { count, describe, roughly, span } from "./format.js";

const SAMPLES = 32;

const body = find("#namespaces tbody", HTMLElement);
const detail = find("#detail", HTMLElement);

/** Rows are kept between refreshes, so that the keyboard's focus stays where it is. */
const rows = /** @type {Map<string, HTMLTableRowElement>} */ (new Map());
/** @type {Map<string, { issued: number, at: number, rates: number[] }>} */
const histories = new Map();
let lastNode = "";
let selected = "";

/** @param {string} name */
export function select(name) {
  selected = name;
  for (const [own, row] of rows) find("button", HTMLElement, row).ariaPressed = `${own === name}`;
  return refreshDetail();
}

export async function refreshDetail() {
  const name = selected;
  if (!name) return;
  const failure = (/** @type {unknown} */ error) => [element("p", "problem", messageOf(error))];
  const parts = await api.status(name).then(detailOf, failure);
  if (name === selected) show(detail, ...parts);
}

/** Notes how many IDs each namespace has issued. @param {Snapshot} snapshot */
export function sample({ node, namespaces }) {
  // Behind a balancer, the last reply may have come from another node.
  if (node !== lastNode) histories.clear();
  lastNode = node;
  const at = performance.now();
  const held = new Set(namespaces.map(({ name }) => name));
  for (const name of histories.keys()) if (!held.has(name)) histories.delete(name);
  for (const { name, issued } of namespaces) {
    const last = histories.get(name);
    const rate = last && (Math.max(0, issued - last.issued) * 1000) / (at - last.at);
    const rates = last ? [...last.rates, rate ?? 0].slice(-SAMPLES) : [];
    histories.set(name, { issued, at, rates });
  }
}

/** @param {Snapshot} snapshot @param {Listing | undefined} listing @param {Store} [store] */
export function showOverview(snapshot, listing, store) {
  showTiles(snapshot, store);
  // During an outage there is no list, and what this node holds matters most.
  const readable = listing?.namespaces ?? snapshot.namespaces.map(heldNamespace);
  const namespaces = [...readable, ...(listing?.unreadable ?? [])];
  const healths = new Map(snapshot.namespaces.map((health) => [health.name, health]));
  namespaces.forEach((namespace, index) => {
    const row = rows.get(namespace.name) ?? newRow(namespace.name);
    if (body.children[index] !== row) body.insertBefore(row, body.children[index] ?? null);
    if ("problem" in namespace) fillUnreadableRow(row, namespace);
    else fillRow(row, namespace, healths.get(namespace.name));
  });
  const shown = new Set(namespaces.map(({ name }) => name));
  for (const [name, row] of rows) {
    if (shown.has(name)) continue;
    row.remove();
    rows.delete(name);
  }
  if (!selected && listing && namespaces.length) select(namespaces[0].name);
  showGeneration(store);
  showNodes(store);
  showEvents(snapshot, store);
}

/** @param {Snapshot} snapshot @param {Store} [store] */
function showTiles({ store: health, namespaces }, store) {
  const rate = [...histories.values()].reduce((sum, { rates }) => sum + (rates.at(-1) ?? 0), 0);
  const issued = namespaces.reduce((sum, { issued }) => sum + issued, 0);
  const lead = namespaces.reduce((most, { lead_ms }) => Math.max(most, lead_ms ?? 0), 0);
  const tiles = [
    ["IDs a second, this node", roughly(rate), `${roughly(issued)} since it started`],
    ["Store", health.problem ? "Failing" : "Answering", health.address],
    ["Live nodes", store ? count(liveNodes(store).length) : "Unknown", `on store ${health.id}`],
    ["Lead over the clock", span(lead), `${span(health.skew_ms)} from the store's clock`],
  ].map(([name, figure, note]) => {
    const remark = element("dd", "faint", note);
    remark.title = note;
    return element("div", "card", element("dt", "", name), element("dd", "figure", figure), remark);
  });
  show(find("#tiles", HTMLElement), ...tiles);
}

/** @param {Health} health @returns {Namespace} */
function heldNamespace({ name, kind, is_retired }) {
  return { name, definition: { kind }, is_retired, floor: null };
}

/** @param {string} name */
function newRow(name) {
  const button = element("button", "", name);
  button.ariaPressed = `${name === selected}`;
  const cells = ["faint wide-only", "number", "number", ""].map((kind) => element("td", kind));
  const row = element("tr", "", element("td", "", button), ...cells);
  row.addEventListener("click", () => select(name));
  rows.set(name, row);
  return row;
}

/** @param {HTMLTableRowElement} row @param {Namespace} namespace @param {Health} [health] */
function fillRow(row, { name, definition, is_retired }, health) {
  const [, defined, rate, reserve, state] = row.cells;
  const rates = histories.get(name)?.rates ?? [];
  show(defined, describe(definition));
  show(rate, sparkline(rates), element("span", "rate", health ? roughly(rates.at(-1) ?? 0) : "–"));
  show(reserve, is_retired ? "–" : reserveOf(health));
  if (is_retired) show(state, badge("quiet", "Retired"));
  else if (!health) show(state, badge("quiet", "Not used here"));
  else if (health.problem) show(state, badge("bad", "Failing"), element("p", "", prose(health.problem)));
  else if (health.is_on_fallback) show(state, badge("warning", "On fallback"));
  else show(state, badge("good", "Ready"));
}

/** @param {HTMLTableRowElement} row @param {Unreadable} namespace */
function fillUnreadableRow(row, { problem }) {
  const [, defined, rate, reserve, state] = row.cells;
  for (const cell of [defined, rate, reserve]) show(cell, "–");
  show(state, badge("bad", "Unreadable"), element("p", "", prose(problem)));
}

/** @param {Health} [health] */
function reserveOf(health) {
  if (typeof health?.time_in_hand_ms === "number") return span(Math.max(0, health.time_in_hand_ms));
  return health?.ids_in_hand ? `${roughly(health.ids_in_hand)} IDs` : "–";
}

/** @param {number[]} rates */
function sparkline(rates) {
  const SVG = "http://www.w3.org/2000/svg";
  const highest = Math.max(1, ...rates);
  const point = (/** @type {number} */ rate, /** @type {number} */ index) =>
    `${(SAMPLES - rates.length + index + 1) * 3},${(20 - (rate / highest) * 18).toFixed(1)}`;
  const line = document.createElementNS(SVG, "polyline");
  line.setAttribute("points", rates.map(point).join(" "));
  const chart = document.createElementNS(SVG, "svg");
  chart.classList.add("sparkline");
  chart.ariaHidden = "true";
  chart.append(line);
  return chart;
}
