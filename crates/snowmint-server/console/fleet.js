// The store's generation, the nodes that share it, and what they have to report.

/** @import { Alarm, Generation, Snapshot, Store } from "./types.js" */
/** @import { Child } from "./dom.js" */

import { badge, element, facts, find, prose, show } from "./dom.js";
import { span, time } from "./format.js";

const MAX_EVENTS = 50;
/** A node writes to the store every few seconds. */
const ALIVE_MS = 10_000;
const GOOD_NEWS = ["resumed", "store-recovered", "fallback-ended"];
const BAD_NEWS = ["paused", "store-failing", "store-went-back", "gap-too-small"];

/** @param {Store} store */
export const liveNodes = ({ nodes, now_ms }) => nodes.filter((it) => now_ms - it.seen_ms < ALIVE_MS);

/** @param {Store} [store] */
export function showGeneration(store) {
  const [card, title] = [find("#failover", HTMLElement), element("h2", "", "Fail-over")];
  if (!store) return show(card, title, element("p", "faint", "Unknown until the store answers."));
  const [state, advice] = protectionOf(store.generation);
  const known = store.generation ? [facts(factsOf(store.generation))] : [];
  show(card, element("div", "heading", title, state), ...known, element("p", "faint", prose(advice)));
}

/** @param {Generation} generation @returns {[string, Child][]} */
function factsOf({ number, policy, started_ms, cause }) {
  const since = started_ms ? `, since ${time(started_ms)}` : "";
  /** @type {[string, Child][]} */
  const why = cause ? [["Cause", prose(cause)]] : [];
  return [["Generation", `${number}${since}`], ...why, ["Policy", policy]];
}

/** @param {Generation | null} generation @returns {[Child, string]} */
function protectionOf(generation) {
  if (generation?.awaits_recovery && generation.policy === "refuse") {
    return [badge("bad", "Awaits recovery"), "Nothing new is granted until `snowmint recover`."];
  }
  if (!generation?.is_protected) {
    return [badge("warning", "Not protected"), "`snowmint check` says why, and what to do."];
  }
  if (generation.policy === "trust") {
    return [badge("quiet", "Trusted"), "Only the database's own replication protects it."];
  }
  return [badge("good", "Protected"), "Nodes notice when the database is failed over or copied."];
}

/** @param {Store} [store] */
export function showNodes(store) {
  const list = find("#nodes", HTMLElement);
  if (!store) return show(list, element("li", "faint", "Unknown until the store answers."));
  const live = new Set(liveNodes(store));
  const items = store.nodes
    .toSorted((a, b) => a.label.localeCompare(b.label))
    .map((node) => {
      const silent = badge("warning", `Silent for ${span(store.now_ms - node.seen_ms)}`);
      const state = live.has(node) ? badge("good", "Live") : silent;
      return element("li", "", element("div", "heading", element("span", "", node.label), state));
    });
  show(list, ...items);
}

/** @param {Snapshot} snapshot @param {Store} [store] */
export function showEvents(snapshot, store) {
  const others = store?.nodes.filter(({ label }) => label !== snapshot.node) ?? [];
  const items = [{ label: snapshot.node, events: snapshot.events }, ...others]
    .flatMap(({ label, events }) => events.map((event) => ({ label, event })))
    .sort((a, b) => b.event.unix_ms - a.event.unix_ms)
    .slice(0, MAX_EVENTS)
    .map(({ label, event }) => eventItem(label, event));
  const none = element("li", "faint", "None. Clock steps and store outages appear here.");
  show(find("#events", HTMLElement), ...(items.length > 0 ? items : [none]));
}

/** @param {string} label @param {Alarm} event */
function eventItem(label, { kind, unix_ms, namespace, message }) {
  const tone = GOOD_NEWS.includes(kind) ? "good" : BAD_NEWS.includes(kind) ? "bad" : "warning";
  const heading = element("div", "heading", badge(tone, kind), element("span", "faint", time(unix_ms)));
  const source = element("span", "faint", [namespace, label].filter(Boolean).join(" · "));
  return element("li", "", heading, element("p", "", prose(message)), source);
}
