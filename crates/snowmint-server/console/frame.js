// The header and the banner, which stand above every page.

/** @import { Monitor } from "./monitor.js" */
/** @import { Caller } from "./types.js" */

import { element, part, show } from "./dom.js";
import { time } from "./format.js";
import { messageOf } from "./http.js";
import { current } from "./watch.js";
import { badge, note, prose } from "./widgets.js";

const READINESS = /** @type {const} */ ({
  ready: ["good", "Ready"],
  degraded: ["warning", "Degraded"],
  unavailable: ["bad", "Unavailable"],
  draining: ["warning", "Draining"],
});

/** @param {Caller} [caller] */
export function showCaller(caller) {
  part("pages").hidden = !caller;
  part("sign-out").hidden = !caller?.has_tokens;
  if (!caller?.has_tokens) return show(part("caller"), caller && "No tokens");
  const covered = caller.namespaces.includes("*") ? "" : ` in ${caller.namespaces.join(", ") || "no namespace"}`;
  show(part("caller"), element("strong", "", caller.name), ` · ${caller.scopes.join(", ") || "read only"}${covered}`);
}

/** @param {Monitor} [monitor] */
export function showHealth(monitor) {
  const status = monitor && current(monitor.readiness)?.status;
  const [tone, text] = status ? READINESS[status] : /** @type {const} */ (["bad", "No contact"]);
  show(part("readiness"), (status || monitor?.readiness.isOld) && badge(tone, text));
  show(part("banner"), monitor && troubleOf(monitor));
}

/** @param {string} title @param {unknown} error @param {string} more */
export const trouble = (title, error, more) =>
  note("bad", element("strong", "", title), " ", prose(error ? messageOf(error) : "no reply has come for a while"), ` ${more}`);

/** @param {Monitor} monitor */
function troubleOf(monitor) {
  const { readiness, fleet } = monitor;
  const since = (/** @type {number} */ at) => (at ? ` since ${time(at)}` : "");
  if (readiness.isOld) return trouble(`No contact${since(readiness.at)}.`, readiness.error, "The console keeps trying.");
  const cutOff = monitor.answers().find(({ store }) => store.problem);
  // The node's own account changes less often than that of each failed request.
  const cause = cutOff?.store.problem ?? fleet.error;
  if (fleet.isOld) return trouble(`No word from the store${since(fleet.at)}.`, cause, "Nodes issue what they have in hand.");
  return cutOff && trouble("A node cannot use the store.", cause, `It is ${cutOff.node}.`);
}
