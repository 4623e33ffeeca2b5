/** @import { Listing, Store } from "./types.js" */

import * as api from "./api.js";
import { setUpCreation } from "./create.js";
import { offerNamespaces } from "./decoder.js";
import { badge, find, messageOf, onSubmit, prose, show } from "./dom.js";
import { refreshDetail, sample, select, showOverview } from "./overview.js";
import { replan } from "./planner.js";

const PAGES = ["#overview", "#decoder", "#planner"];
/** The node answers from memory. The store is asked less often, since every node shares it. */
const NODE_INTERVAL_MS = 1000;
const STORE_INTERVAL_MS = 5000;
const READINESS = {
  ready: () => badge("good", "Ready"),
  degraded: () => badge("warning", "Degraded"),
  unavailable: () => badge("bad", "Unavailable"),
  draining: () => badge("warning", "Draining"),
};

const signIn = find("#sign-in", HTMLFormElement);
const banner = find("#banner", HTMLElement);
const readiness = find("#readiness", HTMLElement);
const filter = find("#filter", HTMLElement);
const prefix = find("input", HTMLInputElement, filter);

/** @type {Listing | undefined} */
let listing;
/** @type {Store | undefined} */
let store;
let redraw = () => {};

function showPage() {
  const current = PAGES.includes(location.hash) ? location.hash : PAGES[0];
  for (const page of PAGES) {
    find(`${page}-page`, HTMLElement).hidden = page !== current || !signIn.hidden;
    find(`nav [href="${page}"]`, HTMLElement).ariaCurrent = page === current ? "page" : null;
  }
  find("#sign-out", HTMLElement).hidden = !api.hasToken();
  if (current === "#planner" && signIn.hidden) replan();
}

async function refreshNode() {
  try {
    const [snapshot, { status }] = await Promise.all([api.node(prefix.value), api.readiness()]);
    show(find("#node", HTMLElement), snapshot.node);
    show(readiness, READINESS[status]());
    show(banner, snapshot.store.problem ? prose(snapshot.store.problem) : "");
    sample(snapshot);
    redraw = () => showOverview(snapshot, listing, store);
    redraw();
  } catch (error) {
    if (error instanceof api.Unauthenticated) return askForToken();
    show(readiness, badge("bad", "No contact"));
    show(banner, messageOf(error));
  }
}

/** While the store is out, the last list stays up, and `refreshNode` says what is wrong. */
async function refreshStore() {
  [listing, store] = await Promise.all([
    api.namespaces(prefix.value).catch(() => listing),
    api.store().catch(() => undefined),
    refreshDetail(),
  ]);
  if (listing?.next) filter.hidden = false;
  offerNamespaces(listing?.namespaces ?? []);
  redraw();
}

function askForToken() {
  api.forgetToken();
  signIn.hidden = false;
  showPage();
  find("input", HTMLElement, signIn).focus();
}

/** @param {() => Promise<void>} refresh @param {number} intervalMs */
async function repeat(refresh, intervalMs) {
  if (signIn.hidden && !document.hidden) await refresh();
  setTimeout(repeat, intervalMs, refresh, intervalMs);
}

// Another token sees other namespaces, so the page starts afresh.
onSubmit(signIn, async ({ token }) => {
  api.useToken(token);
  await api.node().catch((error) => {
    api.forgetToken();
    throw error;
  });
  location.reload();
});
find("#sign-out", HTMLElement).addEventListener("click", () => {
  api.forgetToken();
  location.reload();
});

setUpCreation(async (name) => {
  await Promise.all([select(name), refreshStore()]);
});
prefix.addEventListener("change", () => Promise.all([refreshNode(), refreshStore()]));
addEventListener("hashchange", showPage);
showPage();
repeat(refreshNode, NODE_INTERVAL_MS);
repeat(refreshStore, STORE_INTERVAL_MS);
