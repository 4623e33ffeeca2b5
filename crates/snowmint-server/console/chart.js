// Figures over time. Where none is known the line breaks, rather than drop to zero.

/** @typedef {{ at: number, value: number | undefined }} Point */

import { element, marked } from "./dom.js";

export const WINDOW_MS = 5 * 60_000;
const SHORTEST_WINDOW_MS = 60_000;
/** Between points further apart, nobody was looking. */
const MAX_STEP_MS = 15_000;
const SIZE = 100;

/** @param {string} tag @param {Record<string, string | number>} attributes */
const shape = (tag, attributes) => marked(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/** The unbroken stretches of a line. @param {Point[]} points */
function runsOf(points) {
  /** @type {{ at: number, value: number }[][]} */
  const runs = [];
  points.forEach(({ at, value }, index) => {
    if (value === undefined) return;
    const last = points[index - 1];
    if (last?.value === undefined || at - last.at > MAX_STEP_MS) runs.push([]);
    runs[runs.length - 1].push({ at, value });
  });
  return runs;
}

/** @param {Point[]} all @param {string} classes */
function plot(all, classes) {
  const now = Date.now();
  const points = all.filter(({ at }) => now - at <= WINDOW_MS);
  const minutes = Math.ceil(Math.max(SHORTEST_WINDOW_MS, now - (points[0]?.at ?? now)) / 60_000);
  const runs = runsOf(points);
  const highest = Math.max(0, ...runs.flat().map(({ value }) => value));
  const x = (/** @type {number} */ at) => (SIZE * (1 - (now - at) / (minutes * 60_000))).toFixed(1);
  const y = (/** @type {number} */ value) => (SIZE * (1 - value / (highest || 1))).toFixed(1);
  const svg = shape("svg", { class: classes, viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", "aria-hidden": "true" });
  for (const run of runs) {
    const line = run.map(({ at, value }) => `${x(at)},${y(value)}`).join(" ");
    const [first, last] = [run[0], run[run.length - 1]];
    svg.append(shape("polygon", { points: `${x(first.at)},${SIZE} ${line} ${x(last.at)},${SIZE}` }));
    // The last point comes twice, so that a single one shows as a dot.
    svg.append(shape("polyline", { points: `${line} ${x(last.at)},${y(last.value)}` }));
  }
  return { svg, highest: runs.length > 0 ? highest : undefined, minutes };
}

/** @param {Point[]} points */
export const sparkline = (points) => plot(points, "plot sparkline").svg;

/** @param {string} title @param {string} figure @param {Point[]} points @param {(value: number) => string} write */
export function chart(title, figure, points, write) {
  const { svg, highest, minutes } = plot(points, "plot");
  const peak = highest === undefined ? "Nothing measured yet" : `Highest: ${write(highest)}`;
  const now = element("div", `figure ${figure === "Unknown" ? "quiet" : ""}`, figure);
  const caption = element("figcaption", "", element("div", "faint", title), now);
  const axis = [`${minutes} min ago`, peak, "Now"].map((text) => element("span", "", text));
  return element("figure", "chart", caption, svg, element("div", "axis", ...axis));
}
