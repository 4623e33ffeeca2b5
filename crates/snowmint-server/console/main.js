// Starts and ends a session, and opens the page that the address names.

/** @import { Child } from "./dom.js" */

import { addressOf, currentAddress } from "./address.js";
import * as api from "./api.js";
import { decoderPage } from "./decoder.js";
import { clearForNewPage } from "./dialog.js";
import { element, part, replace, show } from "./dom.js";
import { showCaller, showHealth, trouble } from "./frame.js";
import { useToken } from "./http.js";
import { Monitor } from "./monitor.js";
import { namespacePage } from "./namespace.js";
import { overviewPage } from "./overview.js";
import { plannerPage } from "./planner.js";
import { currentCaller, keepSecret, keptSecret, setCaller } from "./session.js";
import { signInForm } from "./sign-in.js";
import { watch } from "./watch.js";
import { card, link } from "./widgets.js";

/** The tokens file can change under an open page. */
const CALLER_INTERVAL_MS = 5000;

let session = new AbortController();
let visit = new AbortController();
/** @type {Monitor | undefined} */
let monitor;

/** @param {Monitor} monitor @param {AbortSignal} signal @returns {[title: string, page: Child[]]} */
function pageOfAddress(monitor, signal) {
  const { path, state } = currentAddress();
  const [, name] = /^namespaces\/(\w[\w.:-]*)$/.exec(path.replaceAll(/%3A/gi, ":")) ?? [];
  if (name) return [name, namespacePage(name, monitor, signal)];
  if (path === "overview") return ["Overview", overviewPage(state, monitor, signal)];
  if (path === "decoder") return ["Decoder", decoderPage(state, signal)];
  if (path === "planner") return ["Planner", plannerPage(state, signal)];
  const way = link(addressOf("overview"), "See all namespaces");
  return ["No such page", [card("missing", element("h1", "", "There is no such page"), way)]];
}

function openPage() {
  if (!monitor) return;
  visit.abort();
  visit = new AbortController();
  clearForNewPage();
  const [title, page] = pageOfAddress(monitor, visit.signal);
  replace(part("page"), ...page);
  document.title = `${title} · Snowmint`;
  const own = addressOf(currentAddress().path);
  for (const item of part("pages").children) item.ariaCurrent = item.getAttribute("href") === own ? "page" : null;
}

/** @param {string} secret */
function startSession(secret) {
  const { signal } = (session = new AbortController());
  keepSecret(secret);
  useToken(secret, () => endSession(whyRefused(secret)));
  replace(part("page"));
  const caller = watch(api.caller, CALLER_INTERVAL_MS, signal, () => {
    if (!caller.value) return show(part("banner"), trouble("No contact.", caller.error, "The console keeps trying."));
    if (JSON.stringify(caller.value) === JSON.stringify(currentCaller())) return;
    setCaller(caller.value);
    showCaller(caller.value);
    if (!monitor) {
      monitor = new Monitor(signal);
      monitor.follow(signal, () => showHealth(monitor));
    }
    openPage();
  });
}

/** @param {string} secret */
function whyRefused(secret) {
  const caller = currentCaller();
  if (!secret) return caller && "The server has been given tokens since this page was opened.";
  const token = caller?.name ? `the token “${caller.name}”` : "this tab's token";
  return `You were signed out, because the server no longer accepts ${token}. It was revoked or replaced.`;
}

/** Nothing that one token saw is left for the next. @param {Child} reason */
function endSession(reason) {
  session.abort();
  visit.abort();
  monitor = undefined;
  keepSecret("");
  useToken("", () => {});
  setCaller(undefined);
  showCaller();
  showHealth();
  clearForNewPage();
  const { box, control } = signInForm(reason, startSession);
  replace(part("page"), box);
  document.title = "Sign in · Snowmint";
  control.focus();
}

part("sign-out").addEventListener("click", () => endSession("You signed out."));
addEventListener("hashchange", () => {
  if (!monitor) return;
  openPage();
  // As after loading a page, the keyboard and a screen reader start at its top.
  part("page").focus({ preventScroll: true });
  scrollTo(0, 0);
});
startSession(keptSecret());
