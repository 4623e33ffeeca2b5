/** @import { Definition } from "./types.js" */

const exactly = new Intl.NumberFormat("en");
const briefly = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | bigint | string} value A string is a number that JavaScript would round. */
export const count = (value) => exactly.format(typeof value === "string" ? BigInt(value) : value);

/** @param {number | bigint} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;

/** @param {number} value */
export function roughly(value) {
  if (value >= 1e15) return value.toExponential(1).replace("e+", " × 10^");
  if (value > 0 && value < 1) return value.toPrecision(1);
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

/** A time in UTC, with its milliseconds if it has any. @param {number} unixMs */
export function exactTime(unixMs) {
  const date = new Date(unixMs);
  if (Number.isNaN(date.getTime())) return "beyond the calendar";
  return date.toISOString().replace("T", " ").replace(/(\.000)?Z/, " UTC").replace(/^\+0*/, "");
}

/** A time in UTC, to the second. @param {number} unixMs */
export const time = (unixMs) => exactTime(Math.floor(unixMs / 1000) * 1000);

/** @param {number} unixMs */
export const timeOfDay = (unixMs) => time(unixMs).slice(-12);

/**
 * A number of a reply in plain digits. One that JavaScript would round comes with an exact twin.
 * @template {object} Reply
 * @param {Reply} reply
 * @param {keyof Reply & string} field
 * @returns {string | undefined}
 */
export const digits = (reply, field) => (Reflect.get(reply, `${field}_exact`) ?? reply[field])?.toString();

/** @param {Definition} definition */
export function describe(definition) {
  const { kind, preset, layout, pattern, worker_range, fallback, once, public: prefix } = definition;
  const step = digits(definition, "step");
  const parts = [kind, preset ?? layout ?? pattern, step && `step ${count(step)}`];
  const options = [worker_range && `workers ${worker_range}`, fallback && "fallback", once && "once"];
  return [...parts, ...options, prefix && `public ${prefix}`].filter(Boolean).join(" · ");
}
