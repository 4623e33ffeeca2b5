/** @import { Namespace } from "./types.js" */

import * as api from "./api.js";
import { drawBits, fieldsOf } from "./bits.js";
import { attempt, badge, element, facts, find, onSubmit, show } from "./dom.js";

const form = find("#decoder", HTMLFormElement);
const result = find("#decoded", HTMLElement);
const choice = find("[name=namespace]", HTMLSelectElement, form);

/** The layout of each Snowflake namespace. */
const layouts = /** @type {Map<string, string>} */ (new Map());

/** @param {Namespace[]} namespaces */
export function offerNamespaces(namespaces) {
  for (const { name, definition } of namespaces) {
    if (!definition.layout || layouts.has(name)) continue;
    layouts.set(name, definition.layout);
    choice.add(new Option(name, name, false, name === "default"));
  }
}

onSubmit(form, async ({ id, namespace, format }) => {
  show(result);
  const decoded = await api.decode(namespace, id, format);
  const [layout, value] = [layouts.get(namespace) ?? "", BigInt(decoded.id)];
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
    const format = find("[name=format]", HTMLSelectElement, form).value;
    find("[name=id]", HTMLInputElement, form).value = await api.draw(choice.value, format);
    form.requestSubmit();
  }),
);
