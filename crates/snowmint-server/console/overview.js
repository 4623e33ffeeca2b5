// The first page: the fleet at a glance, and the way to each namespace.

/** @import { Monitor } from "./monitor.js" */

import * as api from "./api.js";
import { element, marked, show } from "./dom.js";
import { rateNow } from "./figures.js";
import { eventsOf, generationOf, nodesOf } from "./fleet.js";
import { count, counted, span } from "./format.js";
import { failedWith } from "./http.js";
import { listCard } from "./list.js";
import { currentCaller } from "./session.js";
import { current, watch } from "./watch.js";
import { ageOf, breakable, card, tile } from "./widgets.js";

const STORE_INTERVAL_MS = 5000;

/** @param {Record<string, string>} state @param {Monitor} monitor @param {AbortSignal} signal */
export function overviewPage(state, monitor, signal) {
  const tiles = marked(element("dl", "tiles"), { id: "tiles" });
  const [nodes, failover, events] = [card("nodes"), card("failover"), card("events")];
  const store = watch(api.store, STORE_INTERVAL_MS, signal, draw);
  function draw() {
    show(tiles, rateTile(monitor), storeTile(monitor), nodesTile(monitor), clockTile(monitor));
    show(nodes, ...nodesOf(monitor));
    show(failover, ...generationOf(store));
    show(events, ...eventsOf(monitor));
  }
  monitor.follow(signal, draw);
  const rest = element("div", "columns even", nodes, element("div", "stack", failover, events));
  return [tiles, listCard(state, monitor, signal), rest];
}

/** @param {Monitor} monitor */
function rateTile(monitor) {
  const covered = currentCaller()?.namespaces.includes("*") ? "" : ", in this token's namespaces";
  const figure = rateNow(monitor);
  const remark = figure === "Unknown" ? "It takes two heartbeats of each node" : `Over all live nodes${covered}`;
  return tile("IDs a second", figure, monitor.fleet.isOld ? "Nodes report it through the store" : remark);
}

/** @param {Monitor} monitor */
function storeTile({ fleet, node, readiness }) {
  const address = node.value && breakable(node.value.store.address);
  if (readiness.isOld) return tile("Store", "Unknown", address);
  if (current(fleet)) return tile("Store", "Answering", address);
  const isFailing = failedWith(fleet.error, "store-unavailable", "store-refused") || current(node)?.store.problem;
  return isFailing ? tile("Store", "Failing", address, "bad") : tile("Store", "Unknown", address);
}

/** @param {Monitor} monitor */
function nodesTile({ fleet }) {
  const nodes = current(fleet)?.nodes;
  if (!nodes) return tile("Live nodes", "Unknown", ageOf(fleet) && `${counted(fleet.value?.nodes.length ?? 0, "node")} before`);
  const silent = nodes.filter(({ is_live }) => !is_live).length;
  // The node that answered is alive, so its heartbeat has yet to land, as just after an outage.
  const live = silent === nodes.length ? "Unknown" : count(nodes.length - silent);
  return tile("Live nodes", live, silent > 0 ? `${count(silent)} silent` : "None is silent", silent > 0 ? "warning" : undefined);
}

/** @param {Monitor} monitor */
function clockTile(monitor) {
  const answers = monitor.answers();
  if (answers.length === 0) return tile("Lead over the clock", "Unknown", "No node has answered");
  const lead = Math.max(0, ...answers.flatMap(({ namespaces }) => namespaces.map(({ lead_ms }) => lead_ms ?? 0)));
  const skew = Math.max(...answers.map(({ store }) => Math.abs(store.skew_ms)));
  return tile("Lead over the clock", span(lead), `Skew ${span(skew)}, on the ${counted(answers.length, "node")} asked`);
}
