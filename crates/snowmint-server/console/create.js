// The form for a new namespace.

import { addressOfNamespace } from "./address.js";
import * as api from "./api.js";
import { goWithNotice, openDialog } from "./dialog.js";
import { element } from "./dom.js";
import { checkField, choiceField, numberField, suggest, textField } from "./fields.js";
import { checkName, gapField, maxStepField, prefixField, stepField } from "./options.js";
import { faint, prose } from "./widgets.js";

const KINDS = {
  snowflake: "Snowflake: ordered by time",
  segment: "Segment: dense numbers",
  counter: "Counter: strictly rising",
  serial: "Serial: dated texts for people",
};
const SWITCHES = ["fallback", "once", "js_safe"];

/** Each field, in order, with the kinds that have it. @param {Record<string, string>} given */
function optionsOfKinds(given) {
  /** @param {string} name @param {string} title @param {string} hint @param {RegExp} about */
  const text = (name, title, hint, about) => textField(name, title, { value: given[name], hint, about });
  /** @param {string} name @param {string} title @param {RegExp} about */
  const check = (name, title, about) => checkField(name, title, { value: given[name], about });
  const start = { least: 0n, value: given.start, hint: "1 unless given.", about: /^start/ };
  const pattern = { isRequired: true, hint: "Such as SO-{scope}-{yyyy}{MM}{dd}-{n:6}", about: /pattern/ };
  const held = { hint: "How many numbers a node holds. With none, order is strict across nodes.", about: /^step/ };
  return /** @type {const} */ ([
    ["snowflake", text("layout", "Layout", "A preset, or fields such as time:41,worker:10,sequence:12. Standard unless given.", /^layout(?!.*(epoch|js-safe))|not a layout/)],
    ["snowflake", text("tick", "Tick", "Such as 10ms. The layout's own unless given.", /duration|^a tick/)],
    ["snowflake", text("epoch", "Epoch", "Such as 2026-01-01. The layout's own unless given.", /not a time|epoch/)],
    ["snowflake", text("worker_range", "Worker range", "Such as 512-1023. All workers unless given.", /range of workers|worker.range/)],
    ["snowflake", check("fallback", "Keep a worker for when the clock is wrong", /^fallback/)],
    ["snowflake", check("once", "Never reuse a worker", /^once/)],
    ["segment counter", numberField("start", "First ID", start)],
    ["segment", stepField(given.step, "10,000 unless given.")],
    ["segment", maxStepField(given.max_step, "100,000,000 unless given.")],
    // Spaces at its ends are part of a pattern.
    ["serial", textField("pattern", "Pattern", pattern, (whole) => whole)],
    ["serial", text("zone", "Time zone", "Such as Asia/Shanghai. UTC unless given.", /^zone/)],
    ["serial", numberField("step", "Step", held)],
    ["snowflake segment counter", prefixField()],
    ["snowflake segment counter", check("js_safe", "Fit a JavaScript number", /js-safe/)],
  ]);
}

/** @param {Record<string, string>} [given] Options to start from, as a plan has them. */
export function openCreation(given = {}) {
  const hint = "Letters, digits and . _ : -";
  const name = textField("name", "Name", { isRequired: true, hint, about: /^namespace|^token| exists/ }, checkName);
  const kind = choiceField("kind", "Kind", KINDS, { value: given.kind });
  const options = optionsOfKinds(given);
  const gap = gapField(undefined, "The kind's own unless given.");
  const fields = [name, kind, ...options.map(([, field]) => field), gap];
  const body = element("div", "stack", ...fields.map(({ box }) => box));

  function offerOptionsOfKind() {
    for (const [kinds, { box }] of options) box.hidden = !kinds.includes(kind.read());
    // A Snowflake namespace has a gap only if it counts something: workers, or fallback IDs.
    const isCounting = fields.some((field) => ["once", "fallback"].includes(field.name) && field.read());
    gap.box.hidden = kind.read() === "snowflake" && !isCounting;
  }
  body.addEventListener("change", offerOptionsOfKind);
  offerOptionsOfKind();
  // The presets are only suggestions, and the form works without them.
  api.layouts().then((all) => suggest(options[0][1], all.map((it) => new Option(it.layout, `${it.preset}`))), () => {});

  openDialog(
    {
      title: "New namespace",
      fields,
      verb: "Create",
      busy: "Creating…",
      doubt: "It is safe to send this form again.",
      async send({ name, ...values }) {
        const switches = SWITCHES.filter((key) => values[key]).map((key) => [key, true]);
        const isNew = await api.create(name, { ...values, ...Object.fromEntries(switches) }).catch((error) => {
          error.message = error.message.replace(" exists as ", " already exists as ");
          throw error;
        });
        return { name, isNew };
      },
      done({ name, isNew }) {
        const message = isNew ? "was created" : "already exists, with the same definition. Nothing was changed";
        goWithNotice(addressOfNamespace(name), isNew ? "good" : "warning", prose(`\`${name}\` ${message}`));
      },
    },
    body,
    faint("Later, only its steps and its gap can be changed, and a prefix added."),
  );
}
