// The fleet's figures in words. One that is not known now is "Unknown", never the last one or 0.

/** @import { Monitor } from "./monitor.js" */
/** @import { Rate, Reserve } from "./rates.js" */

import { counted, roughly, span } from "./format.js";
import { reserveOf } from "./rates.js";
import { current } from "./watch.js";
import { badge } from "./widgets.js";

/** @param {Rate} rate */
export const writeRate = ({ perSecond, isPartial }) =>
  perSecond === undefined ? "Unknown" : `${isPartial ? "≥ " : ""}${roughly(perSecond)}`;

/** @param {Reserve} reserve */
export function writeReserve({ timeMs, ids }) {
  if (timeMs !== undefined) return span(timeMs);
  return ids === undefined ? "–" : `${roughly(ids)} IDs`;
}

/** @param {Monitor} monitor @param {string} [name] */
export const rateNow = (monitor, name) => (current(monitor.fleet) ? writeRate(monitor.rates.rate(name)) : "Unknown");

/** @param {Monitor} monitor @param {string} name */
export function reserveNow(monitor, name) {
  if (current(monitor.fleet)) return writeReserve(reserveOf(monitor.rates.holdings(name)));
  // In an outage the nodes that answer give a bound: others may have less time, and more IDs.
  const reserve = reserveOf(monitor.healths(name));
  if (reserve.timeMs !== undefined) return `≤ ${writeReserve(reserve)}`;
  return reserve.ids ? `≥ ${writeReserve(reserve)}` : "Unknown";
}

/** @param {Monitor} monitor @param {string} name @param {boolean} isRetired */
export function stateOf(monitor, name, isRetired) {
  if (isRetired) return badge("quiet", "Retired");
  const healths = monitor.healths(name);
  if (healths.some(({ problem }) => problem)) return badge("bad", "Failing");
  if (healths.some(({ is_on_fallback }) => is_on_fallback)) return badge("warning", "On fallback");
  if (!current(monitor.fleet)) return badge("quiet", "Unknown");
  const holders = monitor.rates.holdings(name).length;
  if (holders > 0) return badge("good", `On ${counted(holders, "node")}`);
  return badge("quiet", monitor.rates.rate(name).isPartial ? "Unknown" : "Idle");
}
