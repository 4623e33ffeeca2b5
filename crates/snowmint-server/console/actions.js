// Changes to a namespace. The less one can be undone, the more its form asks for.

/** @import { Compliance, Status } from "./types.js" */

import { addressOf } from "./address.js";
import * as api from "./api.js";
import { goWithNotice, notify, openDialog } from "./dialog.js";
import { element, show } from "./dom.js";
import { checkField, linesField, numberField, textField } from "./fields.js";
import { count, counted, digits } from "./format.js";
import { wholeNumber } from "./numbers.js";
import { gapField, maxStepField, prefixField, stepField } from "./options.js";
import { note, prose } from "./widgets.js";

const REPEATABLE = "It is safe to send this form again.";

/** @param {string} text */
const paragraph = (text) => element("p", "", prose(text));

/** @param {string} outcome @param {Compliance} compliance */
function report(outcome, { lagging_nodes }) {
  if (lagging_nodes.length === 0) return notify("good", prose(`${outcome}, and every live node has complied`));
  const doubt = "but these nodes have not confirmed it, and may still issue what they hold";
  notify("warning", prose(`${outcome}, ${doubt}: ${lagging_nodes.join("; ")}`));
}

/** The sizes that can be altered, in plain digits. @param {Status} status */
function sizesOf({ namespace: { definition } }) {
  const [step, max_step] = [digits(definition, "step"), digits(definition, "max_step")];
  return { step, max_step, failover_gap: definition.failover_gap ?? undefined };
}

/** @param {Status} status */
const mayGetPrefix = ({ namespace: { definition } }) => !definition.public && !definition.pattern;

/** @param {Status} status */
export const isAlterable = (status) => mayGetPrefix(status) || Object.values(sizesOf(status)).some(Boolean);

/** @param {Status} status @param {() => void} onDone */
export function openAlteration(status, onDone) {
  const { name } = status.namespace;
  /** @type {Record<string, string | undefined>} */
  const old = sizesOf(status);
  const sizes = Object.entries({ step: stepField, max_step: maxStepField, failover_gap: gapField }).flatMap(
    ([key, make]) => (old[key] ? [make(old[key], `It is ${count(old[key])} now.`)] : []),
  );
  for (const { control } of sizes) control.required = true;
  const prefix = prefixField();
  const consent = checkField("consent", "This prefix is for good", { isRequired: true });
  prefix.box.hidden = !mayGetPrefix(status);
  consent.box.hidden = true;
  prefix.control.addEventListener("input", () => (consent.box.hidden = !prefix.control.value.trim()));
  const fields = [...sizes, prefix, consent];
  openDialog(
    {
      title: `Alter ${name}`,
      fields,
      verb: "Alter",
      busy: "Altering…",
      doubt: REPEATABLE,
      async send(values) {
        // Sending only what was changed keeps what someone else has altered meanwhile.
        const changes = Object.entries(values).filter(([key, value]) => key !== "consent" && value !== old[key]);
        if (changes.length === 0) throw new Error("nothing is changed yet");
        await api.alter(name, Object.fromEntries(changes));
      },
      done() {
        notify("good", prose(`\`${name}\` was altered`));
        onDone();
      },
    },
    ...fields.map(({ box }) => box),
  );
}

/** @param {Status} status */
function floorField({ next_unreserved }) {
  const hint = "The highest ID that is in use. Every later ID will be above it.";
  const field = numberField("past", "Advance past", { least: 0n, isRequired: true, hint, about: /./ });
  const cost = field.box.appendChild(element("div", "hint"));
  field.control.addEventListener("input", () => {
    const past = wholeNumber(field.control.value.trim());
    if (past === undefined || !next_unreserved) return show(cost);
    const skipped = past + 1n - BigInt(next_unreserved);
    const outcome = skipped > 0n ? `This skips ${counted(skipped, "unreserved number")}.` : "That is reserved already.";
    show(cost, element("strong", "", outcome));
  });
  function read() {
    // Spreadsheets write long IDs so. Such an ID may be below the true one, and IDs would repeat.
    if (/\.\d+e/i.test(field.control.value)) throw new Error("this looks rounded; give every digit of the ID");
    return field.read();
  }
  return { ...field, read };
}

/** @param {Status} status @param {() => void} onDone */
export function openAdvance(status, onDone) {
  const { name, definition } = status.namespace;
  const hint = "The last serial number of each scope, one on a line.";
  const past = definition.pattern
    ? linesField("past", "Advance past", { isRequired: true, hint, about: /./ })
    : floorField(status);
  const consent = checkField("consent", "The skipped numbers are gone for good", { isRequired: true });
  /** @param {string} text */
  const linesOf = (text) => text.split("\n").filter((line) => line.trim());
  openDialog(
    {
      title: `Advance ${name}`,
      fields: [past, consent],
      verb: "Advance",
      busy: "Waiting for the nodes…",
      doubt: REPEATABLE,
      send: ({ past }) => (definition.pattern ? api.advanceScopes(name, linesOf(past)) : api.advance(name, past)),
      done(compliance) {
        report(`\`${name}\` was advanced`, compliance);
        onDone();
      },
    },
    paragraph("Use this to go on from IDs that exist already. It cannot be undone"),
    past.box,
    consent.box,
  );
}

/** @param {Status} status @param {() => void} onDone @param {string} usage Who draws from it now. */
export function openRetirement({ namespace: { name } }, onDone, usage) {
  const proof = textField("proof", "Type its name to confirm", { isRequired: true }, (text) => {
    if (text.trim() !== name) throw new Error(`that is not \`${name}\``);
    return name;
  });
  openDialog(
    {
      title: `Retire ${name}`,
      isDangerous: true,
      fields: [proof],
      verb: "Retire for good",
      busy: "Waiting for the nodes…",
      doubt: REPEATABLE,
      send: () => api.retire(name),
      done(compliance) {
        report(`\`${name}\` was retired`, compliance);
        onDone();
      },
    },
    paragraph("Every node stops issuing its IDs, and the name can never be used again. Its IDs still decode"),
    note("warning", usage),
    proof.box,
  );
}

/** @param {Status} status */
export function openDeletion({ namespace: { name } }) {
  openDialog(
    {
      title: `Delete ${name}`,
      isDangerous: true,
      fields: [],
      verb: "Delete",
      busy: "Deleting…",
      doubt: "Close this form to see whether it is still there.",
      send: () => api.remove(name),
      done: () => goWithNotice(addressOf("overview"), "good", prose(`\`${name}\` was deleted`)),
    },
    paragraph("This frees the name. It is refused if anything was ever reserved from the namespace, so no ID can repeat"),
  );
}
