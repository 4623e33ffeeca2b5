// The small parts that every page is made of.

/** @import { Child, Tone } from "./dom.js" */
/** @import { Reading } from "./watch.js" */

import { element, marked } from "./dom.js";
import { timeOfDay } from "./format.js";

/** @param {Tone} tone @param {string} text */
export const badge = (tone, text) => element("span", `badge ${tone}`, text);

/** @param {...Child} children */
export const faint = (...children) => element("p", "faint", ...children);

/** @param {Tone} tone @param {...Child} children */
export const note = (tone, ...children) => element("p", `note ${tone}`, ...children);

/** @param {string} text */
export const mono = (text) => element("span", "mono", text);

/** @param {string} href @param {...Child} children */
export const link = (href, ...children) => marked(element("a", "", ...children), { href });

/** @param {...Child} children */
export const heading = (...children) => element("div", "heading", ...children);

/** @param {string} id @param {...Child} children */
export const card = (id, ...children) => marked(element("section", "card", ...children), { id });

/** A place whose changes a screen reader announces. @param {"alert" | "status"} role */
export const announcer = (role) => marked(element("div", "stack"), { role });

/** @param {string} text @param {() => void} action @param {string} [classes] */
export function button(text, action, classes = "") {
  const made = marked(element("button", classes, text), { type: "button" });
  made.addEventListener("click", action);
  return made;
}

/** A name that a narrow screen breaks at its punctuation. @param {string} name */
export function breakable(name) {
  const pieces = name.split(/(?<=[._:,/])(?=\D)/).flatMap((piece) => [piece, element("wbr", "")]);
  return element("span", "", ...pieces.slice(0, -1));
}

/** A message as a sentence, with what stands between backticks set as code. @param {string} text */
export function prose(text) {
  const sentence = text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/(?<![.?!])$/, ".");
  const parts = sentence.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
  return element("span", "", ...parts);
}

/** Pairs without a value are left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const rows = pairs.flatMap(([name, value]) => (value ? [element("dt", "", name), element("dd", "", value)] : []));
  return element("dl", "facts", ...rows);
}

/** @param {string} name @param {string} figure @param {Child} remark @param {Tone} [tone] */
export function tile(name, figure, remark, tone) {
  const classes = `figure ${tone ?? (figure === "Unknown" ? "quiet" : "")}`;
  return element("div", "card", element("dt", "", name), element("dd", classes, figure), element("dd", "faint", remark));
}

/**
 * On a phone each row becomes a block, whose cells carry their columns' titles.
 * @param {[title: string, classes?: string][]} columns
 * @param {{ key: string, cells: Child[] }[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(([title, classes = ""]) => element("th", classes, title));
  const lines = rows.map(({ key, cells }) => {
    const made = columns.map(([title, classes = ""], index) =>
      marked(element("td", classes, cells[index]), { "data-title": title }),
    );
    return marked(element("tr", "", ...made), { "data-key": key });
  });
  return element("table", "rows", element("thead", "", element("tr", "", ...titles)), element("tbody", "", ...lines));
}

/** @param {string} name @param {HTMLElement} source The element whose text is copied. */
export function copier(name, source) {
  const outcome = marked(element("span", "faint"), { role: "status" });
  new MutationObserver(() => outcome.replaceChildren()).observe(source, { childList: true });
  async function copy() {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      outcome.textContent = "Copied";
    } catch {
      // Over plain HTTP, browsers offer only the older way.
      getSelection()?.selectAllChildren(source);
      outcome.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it with the keyboard";
    }
  }
  return element("span", "copier", outcome, marked(button("Copy", copy), { "aria-label": `Copy ${name}` }));
}

/** A node's label, whose host stands out from its process and start. @param {string} label */
export function nodeName(label) {
  const [, host = label, rest] = /^(.*) (pid \d+ since \S+)$/.exec(label) ?? [];
  return element("span", "node", element("strong", "", breakable(host)), rest && " ", rest && element("small", "faint", rest));
}

/** Says since when a reply has not been renewed, if it is old. @param {Reading<unknown>} reading */
export const ageOf = ({ isOld, at }) => isOld && at > 0 && badge("warning", `Old: as of ${timeOfDay(at)}`);
