// Rates and reserves of the whole fleet, worked out from its nodes' heartbeats.

/** @import { Fleet, Heartbeat, Holding } from "./types.js" */

/**
 * @typedef {object} Rate
 * @property {number} [perSecond] Missing if no node's share is known.
 * @property {boolean} isPartial Whether some live node's share is not known.
 */

/** @typedef {{ timeMs?: number, ids?: number }} Reserve */

/** A node beats every 2 s. One that is this late may have died, so its last rate no longer counts. */
const LATE_MS = 6000;
/** An average over a longer time is not the rate of now. */
const MAX_INTERVAL_MS = 20_000;

/** A node's last heartbeat, and its rates since the one before. */
class Pace {
  /** @type {Heartbeat} */
  beat;
  /** @type {Map<string, Holding>} */
  holdings;

  /** @param {Heartbeat} beat @param {Pace} [before] */
  constructor(beat, before) {
    this.beat = beat;
    this.holdings = new Map(beat.namespaces.map((holding) => [holding.name, holding]));
    const intervalMs = beat.seen_ms - (before?.beat.seen_ms ?? -Infinity);
    this.isMeasured = intervalMs > 0 && intervalMs <= MAX_INTERVAL_MS;
    /** @type {Map<string, number>} */
    this.rates = new Map();
    for (const { name, issued } of this.isMeasured ? beat.namespaces : []) {
      const earlier = before?.holdings.get(name)?.issued;
      const grown = issued && earlier ? Number(BigInt(issued) - BigInt(earlier)) : -1;
      if (grown >= 0) this.rates.set(name, (grown * 1000) / intervalMs);
    }
  }
}

/** @param {(number | undefined)[]} shares @returns {Rate} */
function sum(shares) {
  const known = shares.filter((share) => share !== undefined);
  const isPartial = known.length < shares.length;
  const total = known.reduce((total, share) => total + share, 0);
  // "At least 0" says nothing.
  return { perSecond: isPartial && total === 0 ? undefined : total, isPartial };
}

export class Rates {
  /** @type {Map<string, Pace>} */
  #paces = new Map();
  #nowMs = 0;

  /** @param {Fleet} fleet */
  add({ now_ms, nodes }) {
    const paceOf = (/** @type {Heartbeat} */ beat) => {
      const before = this.#paces.get(beat.id);
      return before?.beat.seen_ms === beat.seen_ms ? before : new Pace(beat, before);
    };
    this.#paces = new Map(nodes.filter(({ is_live }) => is_live).map((beat) => [beat.id, paceOf(beat)]));
    this.#nowMs = now_ms;
  }

  /** @param {Pace} pace @param {string} [name] @returns {(number | undefined)[]} */
  #shares({ beat, holdings, rates, isMeasured }, name) {
    if (this.#nowMs - beat.seen_ms > LATE_MS) return [undefined];
    const leftOut = beat.is_complete ? 0 : undefined;
    if (name) return [holdings.has(name) ? rates.get(name) : leftOut];
    return [isMeasured ? leftOut : undefined, ...[...holdings.keys()].map((name) => rates.get(name))];
  }

  /** Of the live nodes, in one namespace or in all. @param {string} [name] */
  rate(name) {
    // Just after an outage no node has been heard yet, though all may be issuing.
    return sum(this.#paces.size > 0 ? [...this.#paces.values()].flatMap((pace) => this.#shares(pace, name)) : [undefined]);
  }

  /** @param {string} id @param {string} [name] */
  rateOfNode(id, name) {
    const pace = this.#paces.get(id);
    return sum(pace ? this.#shares(pace, name) : [undefined]);
  }

  /** What the live nodes hold of a namespace. @param {string} name */
  holdings(name) {
    return [...this.#paces.values()].flatMap(({ holdings }) => holdings.get(name) ?? []);
  }

  /** The namespaces that live nodes tell of. */
  names() {
    return new Set([...this.#paces.values()].flatMap(({ holdings }) => [...holdings.keys()]));
  }
}

/**
 * The time of the node that has least, or the IDs of all together.
 * @param {(Pick<Holding, "time_in_hand_ms"> & { ids_in_hand: string | number | null })[]} holdings
 * @returns {Reserve}
 */
export function reserveOf(holdings) {
  const times = holdings.flatMap(({ time_in_hand_ms }) => time_in_hand_ms ?? []);
  if (times.length > 0) return { timeMs: Math.max(0, Math.min(...times)) };
  const counts = holdings.flatMap(({ ids_in_hand }) => ids_in_hand ?? []);
  return counts.length > 0 ? { ids: counts.map(Number).reduce((total, ids) => total + ids) } : {};
}
