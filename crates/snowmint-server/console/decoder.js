/** @import { Definition, Namespace } from "./types.js" */

import * as api from "./api.js";
import { drawBits, fieldsOf } from "./bits.js";
import { attempt, badge, element, facts, find, onSubmit, show } from "./dom.js";

const form = find("#decoder", HTMLFormElement);
const result = find("#decoded", HTMLElement);
const choice = find("[name=namespace]", HTMLSelectElement, form);
const formats = find("[name=format]", HTMLSelectElement, form);
const input = find("[name=id]", HTMLInputElement, form);
const scope = find("[name=scope]", HTMLInputElement, form);

/** The namespaces whose IDs can be decoded: those with a layout, a pattern or public IDs. */
const offered = /** @type {Map<string, Definition>} */ (new Map());

/** @param {Namespace[]} namespaces */
export function offerNamespaces(namespaces) {
  for (const { name, definition } of namespaces) {
    if (!definition.layout && !definition.pattern && !definition.public) continue;
    if (!offered.has(name)) choice.add(new Option(name, name, false, name === "default"));
    offered.set(name, definition);
  }
  showFieldsOfKind();
}

function showFieldsOfKind() {
  const pattern = offered.get(choice.value)?.pattern;
  find("#format", HTMLElement).hidden = !!pattern;
  find("#scope", HTMLElement).hidden = !pattern?.includes("{scope}");
}

choice.addEventListener("change", showFieldsOfKind);

/** @param {string} name @param {string} text */
async function showSerial(name, text) {
  const { id, scope, period, number } = await api.decodeSerial(name, text);
  /** @type {[string, string][]} */
  const parts = [["scope", scope ?? "none"], ["period", period ?? "none"], ["number", number]];
  show(result, element("h2", "mono figure", id), facts(parts));
}

/** A pasted public ID names its own form, and mostly its namespace. */
function followPrefix() {
  const text = input.value.trim().toLowerCase();
  /** @param {string} name */
  const fits = (name) => text.slice(0, -26) === `${offered.get(name)?.public}_`;
  const name = [choice.value, ...offered.keys()].find(fits);
  if (name) [choice.value, formats.value] = [name, "public"];
  showFieldsOfKind();
}

input.addEventListener("input", followPrefix);

onSubmit(form, async ({ id, namespace, format }) => {
  show(result);
  if (offered.get(namespace)?.pattern) return showSerial(namespace, id);
  if (format === "public" && !offered.get(namespace)?.layout) {
    return show(result, element("h2", "mono figure", await api.decodePublic(namespace, id)));
  }
  const decoded = await api.decode(namespace, id, format);
  const [layout, value] = [offered.get(namespace)?.layout ?? "", BigInt(decoded.id)];
  /** @type {[string, string][]} */
  const fields = fieldsOf(layout, value).map(({ name, value }) =>
    name === "time" ? [name, `${decoded.time ?? "beyond the calendar"} (tick ${value})`] : [name, `${value}`],
  );
  const mark = decoded.fallback ? badge("warning", "Fallback: its time is a count") : "";
  const heading = element("div", "heading", element("h2", "mono figure", decoded.id), mark);
  show(result, heading, drawBits(layout, value), facts(fields));
});

find("#sample", HTMLElement).addEventListener("click", () =>
  attempt(form, async () => {
    const { layout, pattern } = offered.get(choice.value) ?? {};
    if (pattern) {
      input.value = await api.drawSerial(choice.value, pattern.includes("{scope}") ? scope.value.trim() : "");
    } else {
      if (!layout) formats.value = "public";
      input.value = await api.draw(choice.value, formats.value);
    }
    form.requestSubmit();
  }),
);
