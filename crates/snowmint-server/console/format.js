/** @import { Definition } from "./types.js" */

const exactly = new Intl.NumberFormat("en");
const briefly = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | bigint} value */
export const count = (value) => exactly.format(value);

/** @param {number} value */
export function roughly(value) {
  if (value >= 1e15) return value.toExponential(1).replace("e+", " × 10^");
  return value < 10_000 ? count(Math.round(value)) : briefly.format(value);
}

/** The size of a span, in its two largest units. @param {number} ms */
export function span(ms) {
  const seconds = Math.round(Math.abs(ms) / 1000);
  const minutes = Math.floor(seconds / 60);
  if (Math.abs(ms) < 1000) return `${Math.round(Math.abs(ms))} ms`;
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

/** A time in UTC, to the second. @param {number} unixMs */
export function time(unixMs) {
  const date = new Date(unixMs);
  if (Number.isNaN(date.getTime())) return "beyond the calendar";
  return date.toISOString().replace("T", " ").replace(/\..*/, " UTC");
}

/** @param {Definition} definition */
export function describe({ kind, preset, layout, pattern, step, worker_range, fallback, once }) {
  const parts = [kind, preset ?? layout ?? pattern, step && `step ${count(step)}`];
  const workers = worker_range && `workers ${worker_range}`;
  return [...parts, workers, fallback && "fallback", once && "once"].filter(Boolean).join(" · ");
}
