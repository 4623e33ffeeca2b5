// One namespace's page.

/** @import { Child } from "./dom.js" */
/** @import { Monitor } from "./monitor.js" */
/** @import { Definition, Status } from "./types.js" */
/** @import { Reading } from "./watch.js" */

import { isAlterable, openAdvance, openAlteration, openDeletion, openRetirement } from "./actions.js";
import { addressOf } from "./address.js";
import * as api from "./api.js";
import { chart } from "./chart.js";
import { definitionOf } from "./definition.js";
import { element, replace, show } from "./dom.js";
import { drawingOf } from "./draw.js";
import { rateNow, reserveNow, stateOf, writeReserve } from "./figures.js";
import { nodesOf } from "./fleet.js";
import { counted, roughly } from "./format.js";
import { failedWith, messageOf } from "./http.js";
import { may } from "./session.js";
import { slotsOf } from "./slots.js";
import { current, watch } from "./watch.js";
import { ageOf, announcer, breakable, button, card, faint, heading, link, note, prose } from "./widgets.js";

const INTERVAL_MS = 3000;

/** @param {string} name @param {Monitor} monitor @param {AbortSignal} signal */
export function namespacePage(name, monitor, signal) {
  const [state, problems] = [element("span", ""), announcer("alert")];
  const [charts, defined, nodes, slots, drawing] = ["charts", "definition", "nodes", "slots", "drawing"].map((id) => card(id));
  const columns = element("div", "columns even", defined, element("div", "stack", drawing, nodes));
  const body = element("div", "stack", charts, columns, slots);
  const status = watch(() => api.status(name), INTERVAL_MS, signal, () => {
    drawStatus();
    drawFigures();
  });
  const actions = actionsOf(status, () => usageOf(monitor, name));
  /** What the form for drawing was made for. It is made again only if that changes, to keep what is typed. */
  let drawingBasis = "";

  const isGone = () => failedWith(status.error, "unknown-namespace", "forbidden", "invalid-input");

  function drawStatus() {
    const known = isGone() ? undefined : status.value;
    body.hidden = isGone();
    actions.offer(known);
    for (const part of [defined, slots]) part.classList.toggle("old", status.isOld);
    const parts = known ? definitionOf(known) : [faint("It cannot be read just now.")];
    show(defined, heading(element("h2", "", "Definition"), ageOf(status)), ...parts);
    show(slots, ...(known?.namespace.definition.layout ? slotsOf(known, ageOf(status)) : []));
    const open = known && !known.namespace.is_retired ? known.namespace : undefined;
    const basis = open ? JSON.stringify([open.definition.kind, open.definition.pattern, open.definition.public]) : "";
    if (basis !== drawingBasis) replace(drawing, ...(open ? drawingOf(open) : []));
    drawingBasis = basis;
  }

  function drawFigures() {
    const { definition, is_retired = false } = status.value?.namespace ?? {};
    show(state, !isGone() && (status.value || status.isOld) && stateOf(monitor, name, is_retired));
    show(problems, ...problemsOf(monitor, name, status, isGone()));
    show(charts, ...(is_retired ? [] : chartsOf(monitor, name, definition)));
    show(nodes, ...(is_retired ? [] : nodesOf(monitor, name)));
  }

  monitor.askNodesAbout({ prefix: name, limit: "1" });
  monitor.follow(signal, drawFigures);
  const title = element("div", "title", element("h1", "large", breakable(name)), state);
  return [element("div", "", link(addressOf("overview"), "All namespaces"), heading(title, actions.bar)), problems, body];
}

/** @param {Reading<Status>} status @param {() => string} usage */
function actionsOf(status, usage) {
  /** @param {string} text @param {(known: Status) => void} open @param {string} [classes] */
  const action = (text, open, classes) => button(text, () => status.value && open(status.value), classes);
  const alter = action("Alter", (known) => openAlteration(known, status.refresh));
  const advance = action("Advance", (known) => openAdvance(known, status.refresh));
  const retire = action("Retire", (known) => openRetirement(known, status.refresh, usage()), "danger");
  const remove = action("Delete", openDeletion, "danger");
  const bar = element("div", "actions", alter, advance, retire, remove);

  /** @param {Status} [known] */
  function offer(known) {
    bar.hidden = !known || !may("admin") || known.namespace.is_retired;
    alter.hidden = !known || !isAlterable(known);
    remove.hidden = !known || isPlainlyUsed(known);
  }
  offer();
  return { bar, offer };
}

/** The server has the last word on deleting, and knows of more than this. @param {Status} status */
function isPlainlyUsed({ namespace: { name, definition, floor }, workers_used, next_unreserved }) {
  return name === "default" || !!floor || !!workers_used || (!!definition.start && next_unreserved !== definition.start);
}

/** @param {Monitor} monitor @param {string} name */
function usageOf(monitor, name) {
  const [holders, { perSecond, isPartial }] = [monitor.rates.holdings(name).length, monitor.rates.rate(name)];
  if (!current(monitor.fleet) || (holders === 0 && isPartial)) return "Whether it is in use is not known just now.";
  if (holders === 0) return "No live node reports using it, but a caller may still depend on it.";
  const rate = perSecond ? `, at ${roughly(perSecond)} IDs a second` : "";
  return `It is in use on ${counted(holders, "node")}${rate}. Its callers will be refused.`;
}

/** @param {Monitor} monitor @param {string} name @param {Reading<Status>} status @param {boolean} isGone */
function problemsOf(monitor, name, { error, value }, isGone) {
  // The banner tells of an outage.
  const isTold = !isGone && (monitor.fleet.isOld || monitor.readiness.isOld);
  const failing = value?.namespace.is_retired || isGone ? [] : monitor.healths(name);
  return [
    !!error && !isTold && note("bad", prose(messageOf(error))),
    ...failing.map(({ node, problem }) => problem && note("bad", prose(problem), ` On ${node}.`)),
  ];
}

/** @param {Monitor} monitor @param {string} name @param {Definition} [definition] @returns {Child[]} */
function chartsOf(monitor, name, definition) {
  const { rate, reserve } = monitor.history(name);
  const rateChart = chart("IDs a second, over all live nodes", rateNow(monitor, name), rate, roughly);
  if (!definition) return [rateChart];
  if (!definition.layout && !definition.step) {
    return [rateChart, faint("Nodes hold no reserve of it. Each call asks the store, and fails in an outage.")];
  }
  if (definition.pattern) return [rateChart, faint("Nodes hold a reserve for each scope, and do not report its size.")];
  const title = definition.layout ? "In reserve, on the node that has least" : "In reserve, on all live nodes together";
  const write = (/** @type {number} */ value) => writeReserve(definition.layout ? { timeMs: value } : { ids: value });
  return [rateChart, chart(title, reserveNow(monitor, name), reserve, write)];
}
