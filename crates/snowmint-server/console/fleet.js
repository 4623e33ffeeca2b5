// The store's generation, the nodes that share it, and what they have to report.

/** @import { Child } from "./dom.js" */
/** @import { Monitor } from "./monitor.js" */
/** @import { Alarm, Generation, Heartbeat, Store } from "./types.js" */
/** @import { Reading } from "./watch.js" */

import { element, marked } from "./dom.js";
import { writeRate, writeReserve } from "./figures.js";
import { count, span, time, timeOfDay } from "./format.js";
import { reserveOf } from "./rates.js";
import { ageOf, badge, facts, faint, heading, nodeName, prose, table } from "./widgets.js";

const MAX_NODES = 50;
const MAX_EVENTS = 50;
const GOOD_NEWS = ["resumed", "store-recovered", "fallback-ended"];
const BAD_NEWS = ["paused", "store-failing", "store-went-back", "gap-too-small"];
const UNKNOWN = "Unknown until the store answers.";

/** @param {Reading<Store>} store @returns {Child[]} */
export function generationOf(store) {
  const title = element("h2", "", "Fail-over");
  if (!store.value) return [title, faint(UNKNOWN)];
  const { generation } = store.value;
  const [state, advice] = protectionOf(generation);
  return [heading(title, ageOf(store) || state), generation && facts(factsOf(generation)), !store.isOld && faint(prose(advice))];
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

/**
 * Every node, or those that use one namespace. The silent ones come first.
 * @param {Monitor} monitor
 * @param {string} [name]
 * @returns {Child[]}
 */
export function nodesOf(monitor, name) {
  const { fleet } = monitor;
  const beats = (fleet.value?.nodes ?? [])
    .filter(({ namespaces }) => !name || namespaces.some((holding) => holding.name === name))
    .sort((a, b) => Number(a.is_live) - Number(b.is_live) || a.label.localeCompare(b.label));
  const all = fleet.value && !fleet.isOld ? beats.map((beat) => heardRow(monitor, beat, name)) : askedRows(monitor, beats, name);
  const rows = all.slice(0, MAX_NODES).map(({ key, node, rate, reserve, state }) => ({
    key,
    cells: [nodeName(node), rate, ...(name ? [reserve] : []), state],
  }));
  /** @type {[string, string][]} */
  const reserves = name ? [["In reserve", "number"]] : [];
  return [
    heading(element("h2", "", "Nodes"), monitor.answers().length === 0 && ageOf(fleet)),
    rows.length > 0 && table([["Node"], ["IDs a second", "number"], ...reserves, ["State", "state"]], rows),
    rows.length === 0 && faint(fleet.value && !fleet.isOld ? "No node has reported using it." : UNKNOWN),
    all.length > MAX_NODES && faint(`${count(all.length - MAX_NODES)} more; “snowmint status” lists them all.`),
  ];
}

/** @param {Monitor} monitor @param {Heartbeat} beat @param {string} [name] */
function heardRow({ fleet, rates }, { id, label, is_live, seen_ms, namespaces }, name) {
  const silence = span((fleet.value?.now_ms ?? seen_ms) - seen_ms);
  return {
    key: id,
    node: label,
    rate: writeRate(rates.rateOfNode(id, name)),
    reserve: is_live ? writeReserve(reserveOf(namespaces.filter((it) => it.name === name))) : "Unknown",
    state: is_live ? badge("good", "Live") : badge("warning", `Silent for ${silence}`),
  };
}

/**
 * Without the store, only a node that answers the console itself is known to be there.
 * @param {Monitor} monitor @param {Heartbeat[]} lastHeard @param {string} [name]
 */
function askedRows(monitor, lastHeard, name) {
  const answering = name ? monitor.healths(name) : monitor.answers();
  const labels = new Set([...lastHeard.map(({ label }) => label), ...answering.map(({ node }) => node)]);
  return [...labels].sort().map((node) => {
    const answer = answering.find((it) => it.node === node);
    const reserve = answer && "kind" in answer ? writeReserve(reserveOf([answer])) : "Unknown";
    return { key: node, node, rate: "Unknown", reserve, state: answer ? badge("good", "Answers") : badge("quiet", "Unknown") };
  });
}

/** @param {Monitor} monitor @returns {Child[]} */
export function eventsOf(monitor) {
  const { fleet } = monitor;
  // A node's own reply is newer than its heartbeat, and comes in an outage too.
  const sources = new Map([
    ...(fleet.value?.nodes ?? []).map(({ label, events }) => /** @type {const} */ ([label, events])),
    ...monitor.answers().map(({ node, events }) => /** @type {const} */ ([node, events])),
  ]);
  const items = [...sources]
    .flatMap(([label, events]) => events.map((event) => ({ label, event })))
    .sort((a, b) => b.event.unix_ms - a.event.unix_ms)
    .slice(0, MAX_EVENTS)
    .map(({ label, event }) => eventItem(label, event));
  const feed = marked(element("ol", "feed", ...items), { tabindex: 0, "aria-label": "Recent events" });
  const none = fleet.isOld ? `None until ${timeOfDay(fleet.at)}.` : "None. Clock steps and store outages appear here.";
  return [heading(element("h2", "", "Recent events"), ageOf(fleet)), items.length > 0 ? feed : faint(fleet.value ? none : UNKNOWN)];
}

/** @param {string} label @param {Alarm} event */
function eventItem(label, { kind, unix_ms, namespace, message }) {
  const tone = GOOD_NEWS.includes(kind) ? "good" : BAD_NEWS.includes(kind) ? "bad" : "warning";
  const top = heading(badge(tone, kind), element("span", "faint", time(unix_ms)));
  const source = element("small", "faint", [namespace, label].filter(Boolean).join(" · "));
  return element("li", "", top, element("p", "", prose(message)), source);
}
