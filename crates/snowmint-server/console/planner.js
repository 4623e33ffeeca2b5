import * as api from "./api.js";
import { drawBits } from "./bits.js";
import { element, facts, find, onSubmit, prose, show } from "./dom.js";

const form = find("#planner", HTMLFormElement);
const result = find("#plan", HTMLElement);

export const replan = () => form.requestSubmit();

/** @param {string[]} items */
const list = (items) => element("ul", "", ...items.map((item) => element("li", "", prose(item))));

/** A slow reply must not replace that to a later question. */
let latest = 0;

onSubmit(form, async (needs) => {
  const turn = ++latest;
  const [plan, presets] = await Promise.all([api.plan(needs), api.layouts()]).catch((error) => {
    if (turn === latest) show(result);
    throw error;
  });
  if (turn !== latest) return;
  const { kind, layout, command, reasons, alternatives, contract } = plan;
  const fields = presets.find(({ preset }) => preset === layout)?.layout ?? layout;
  show(
    result,
    element("h2", "", `Use a ${kind} namespace`, layout ? prose(` with layout \`${layout}\``) : ""),
    fields ? drawBits(fields) : "",
    element("pre", "", command),
    list(reasons),
    element("h3", "", "What it promises"),
    facts([
      ["Limits", prose(contract.limits)],
      ["Time", prose(contract.time)],
      ["Order", prose(contract.concurrency)],
      ["Overload", prose(contract.exhaustion)],
      ["Rollback", prose(contract.rollback)],
    ]),
    ...(alternatives.length > 0 ? [element("h3", "", "Alternatives"), list(alternatives)] : []),
  );
});

form.addEventListener("change", replan);
