// What every page needs to know of the servers and the store, kept fresh and with its history.

/** @import { Point } from "./chart.js" */
/** @import { Snapshot } from "./types.js" */

import * as api from "./api.js";
import { WINDOW_MS } from "./chart.js";
import { Rates, reserveOf } from "./rates.js";
import { current, watch } from "./watch.js";

const INTERVAL_MS = 2000;
/** A balancer's other nodes get their turn within this time, if they are there. */
const ANSWER_LASTS_MS = 10_000;
export const ALL_HELD = { limit: "200" };

export class Monitor extends EventTarget {
  rates = new Rates();
  /** @type {Map<string, { rate: Point[], reserve: Point[] }>} */
  #histories = new Map();
  /** The last reply of each node, since a balancer sends each request to another. @type {Map<string, Snapshot & { at: number }>} */
  #answers = new Map();
  /** Which of its namespaces a node is asked about. @type {Record<string, string>} */
  #part = ALL_HELD;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    super();
    const announce = () => this.dispatchEvent(new Event("change"));
    this.readiness = watch(api.readiness, INTERVAL_MS, signal, announce);
    this.node = watch(() => api.node(this.#part), INTERVAL_MS, signal, () => {
      this.#noteAnswer();
      announce();
    });
    this.fleet = watch(api.fleet, INTERVAL_MS, signal, () => {
      this.#noteFleet();
      announce();
    });
  }

  /** Draws a page now and after each change, until it is left. @param {AbortSignal} signal @param {() => void} draw */
  follow(signal, draw) {
    this.addEventListener("change", draw, { signal });
    draw();
  }

  /** @param {Record<string, string>} part */
  askNodesAbout(part) {
    if (JSON.stringify(part) === JSON.stringify(this.#part)) return;
    this.#part = part;
    this.node.refresh();
  }

  /** The nodes that have lately answered the console themselves. They do so in a store outage too. */
  answers() {
    const lately = [...this.#answers.values()].filter(({ at }) => Date.now() - at < ANSWER_LASTS_MS);
    return this.node.isOld ? [] : lately.sort((a, b) => a.node.localeCompare(b.node));
  }

  /** What those nodes say of a namespace. @param {string} name */
  healths(name) {
    return this.answers().flatMap(({ node, namespaces }) =>
      namespaces.filter((health) => health.name === name).map((health) => ({ node, ...health })),
    );
  }

  /** @param {string} name */
  history(name) {
    return this.#histories.get(name) ?? { rate: [], reserve: [] };
  }

  #noteAnswer() {
    const snapshot = current(this.node);
    if (snapshot) this.#answers.set(snapshot.node, { ...snapshot, at: this.node.at });
    for (const [node, { at }] of this.#answers) if (Date.now() - at > WINDOW_MS) this.#answers.delete(node);
  }

  #noteFleet() {
    const [fleet, at] = [current(this.fleet), Date.now()];
    if (fleet) this.rates.add(fleet);
    const told = fleet ? this.rates.names() : new Set();
    for (const name of new Set([...told, ...this.#histories.keys()])) {
      const { perSecond, isPartial } = this.rates.rate(name);
      const { timeMs, ids } = reserveOf(this.rates.holdings(name));
      /** @param {Point[]} points @param {number | undefined} value */
      const extended = (points, value) => [...points.filter((it) => at - it.at <= WINDOW_MS), { at, value }];
      const { rate, reserve } = this.history(name);
      const history = {
        rate: extended(rate, fleet && !isPartial ? perSecond : undefined),
        reserve: extended(reserve, fleet && (timeMs ?? ids)),
      };
      const isOfUse = told.has(name) || [...history.rate, ...history.reserve].some(({ value }) => value);
      if (isOfUse) this.#histories.set(name, history);
      else this.#histories.delete(name);
    }
  }
}
