// The namespaces, a page at a time. The server searches, so their number does not matter here.

/** @import { Child } from "./dom.js" */
/** @import { Monitor } from "./monitor.js" */
/** @import { Listing, Namespace, Unreadable } from "./types.js" */

import { addressOfNamespace, pushState, replaceState } from "./address.js";
import * as api from "./api.js";
import { sparkline } from "./chart.js";
import { openCreation } from "./create.js";
import { element, marked, show } from "./dom.js";
import { rateNow, reserveNow, stateOf } from "./figures.js";
import { count, describe } from "./format.js";
import { messageOf } from "./http.js";
import { ALL_HELD } from "./monitor.js";
import { may } from "./session.js";
import { watch } from "./watch.js";
import { ageOf, badge, breakable, button, card, faint, heading, link, note, prose, table } from "./widgets.js";

const PAGE_SIZE = 25;
const INTERVAL_MS = 5000;
const TYPING_MS = 200;
/** @type {[string, string?][]} */
const COLUMNS = [["Name", "name"], ["Definition", "faint across"], ["IDs a second", "number"], ["In reserve", "number"], ["State", "state"]];

/** @param {Record<string, string>} state @param {Monitor} monitor @param {AbortSignal} signal */
export function listCard({ search = "", after = "" }, monitor, signal) {
  /** Where each earlier page starts. The server pages only forwards. @type {string[]} */
  let trail = history.state ?? [];
  let typing = 0;
  const attributes = { type: "search", placeholder: "Search by name", "aria-label": "Search by name", spellcheck: "false" };
  const box = marked(element("input", ""), { ...attributes, value: search });
  const [body, age, summary] = [element("div", "stack"), element("span", ""), marked(faint(), { role: "status" })];
  const back = button("Previous", () => after && turnTo(trail.at(-1) ?? "", trail.slice(0, -1)));
  const forth = button("Next", () => {
    const next = shown()?.next;
    if (next) turnTo(next, [...trail, after]);
  });
  const pager = element("div", "actions", back, forth);

  async function read() {
    const asked = { search, after };
    return { ...(await api.namespaces(search, PAGE_SIZE, after)), asked };
  }
  const listing = watch(read, INTERVAL_MS, signal, draw);

  /** The last reply, unless it answers another question. */
  const shown = () => (listing.value?.asked.search === search && listing.value.asked.after === after ? listing.value : undefined);

  function ask() {
    monitor.askNodesAbout({ ...ALL_HELD, ...(after && { after }) });
    listing.refresh();
    draw();
  }

  /** @param {string} start @param {string[]} earlier */
  function turnTo(start, earlier) {
    [after, trail] = [start, earlier];
    pushState({ search, after }, trail);
    ask();
  }

  function draw() {
    const page = shown();
    // While the next page is on its way the last one stays, greyed, so that nothing jumps.
    const rows = page ?? (listing.isOld ? undefined : listing.value);
    body.ariaBusy = `${!page && !listing.isOld}`;
    body.classList.toggle("old", !!page && listing.isOld);
    show(age, page && ageOf(listing));
    show(body, ...(rows ? tableOf(rows, monitor) : listing.isOld ? heldByNodes(monitor, search, listing.error) : []));
    show(summary, page ? summarize(page, search) : !listing.isOld && "Loading…");
    back.textContent = after && trail.length === 0 ? "First page" : "Previous";
    [back.ariaDisabled, forth.ariaDisabled] = [`${!after}`, `${!page?.next}`];
    pager.hidden = !after && !rows?.next;
  }

  box.addEventListener("input", () => {
    [search, after, trail] = [box.value.trim(), "", []];
    replaceState({ search });
    draw();
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || ask(), TYPING_MS);
  });
  monitor.askNodesAbout({ ...ALL_HELD, ...(after && { after }) });
  monitor.follow(signal, draw);
  const tools = element("div", "tools", box, may("admin") && button("New namespace", () => openCreation(), "primary"));
  return card("namespaces", heading(element("div", "title", element("h1", "", "Namespaces"), age), tools), body, heading(summary, pager));
}

/** @param {Listing} listing @param {string} search */
function summarize({ namespaces, unreadable, total }, search) {
  if (total === 0) return search ? `No name holds “${search}”.` : "There are none that this token covers.";
  return `${count(namespaces.length + unreadable.length)} of ${count(total)}${search && ` that hold “${search}”`}`;
}

/** @param {string} name */
const linkTo = (name) => link(addressOfNamespace(name), breakable(name));

/** @param {Listing} listing @param {Monitor} monitor */
function tableOf({ namespaces, unreadable }, monitor) {
  const rows = [...namespaces, ...unreadable]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((it) => ({ key: it.name, cells: "problem" in it ? unreadableCells(it) : cellsOf(it, monitor) }));
  return rows.length > 0 ? [table(COLUMNS, rows)] : [];
}

/** @param {Namespace} namespace @param {Monitor} monitor @returns {Child[]} */
function cellsOf({ name, definition, is_retired }, monitor) {
  const rate = element("span", "trend", sparkline(monitor.history(name).rate), element("span", "rate", rateNow(monitor, name)));
  const figures = is_retired ? ["–", "–"] : [rate, reserveNow(monitor, name)];
  return [linkTo(name), breakable(describe(definition)), ...figures, stateOf(monitor, name, is_retired)];
}

/** @param {Unreadable} namespace @returns {Child[]} */
const unreadableCells = ({ name, problem }) => [linkTo(name), prose(problem), "–", "–", badge("bad", "Unreadable")];

/**
 * In an outage there is no list, and what the nodes have in hand matters most.
 * @param {Monitor} monitor @param {string} search @param {unknown} error
 */
function heldByNodes(monitor, search, error) {
  const held = new Map(monitor.answers().flatMap(({ namespaces }) => namespaces.map((it) => [it.name, it])));
  const matching = [...held.values()].filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const rows = matching.slice(0, PAGE_SIZE).map(({ name, kind, is_retired }) => ({
    key: name,
    cells: [linkTo(name), kind, rateNow(monitor, name), reserveNow(monitor, name), stateOf(monitor, name, is_retired)],
  }));
  const instead = rows.length > 0 && " These are in use on the nodes that answered.";
  const why = note("warning", "The list cannot be read. ", !!error && !monitor.fleet.isOld && prose(messageOf(error)), instead);
  return [why, rows.length > 0 && table(COLUMNS, rows)];
}
