// The decoder's form, and the search for the namespace that a pasted text belongs to.

/** @import { Child } from "./dom.js" */
/** @import { Definition } from "./types.js" */

import { pushState } from "./address.js";
import * as api from "./api.js";
import { decodedId, decodedSerial } from "./decoded.js";
import { element, marked, replace } from "./dom.js";
import { choiceField, suggest, textField } from "./fields.js";
import { makeForm } from "./form.js";
import { Failure, failedWith } from "./http.js";
import { checkName } from "./options.js";
import { card, faint } from "./widgets.js";

const FORMATS = { "": "Decimal", hex: "Hex", base32: "Base 32", base36: "Base 36", base62: "Base 62" };
const PUBLIC_ID = /\b([a-z][a-z0-9_]{0,15})_[0-9a-z]{20,}\b/i;
/** Among how many namespaces a public ID's or a serial number's own is looked for. */
const MAX_GUESSES = 1000;
const MAX_SUGGESTIONS = 20;
const TYPING_MS = 200;

/** @param {Record<string, string>} state @param {AbortSignal} signal */
export function decoderPage(state, signal) {
  const id = textField("id", "ID", { value: state.id, about: /^(?!.*(namespace is|no namespace|token))/ });
  const about = /namespace|token/;
  const namespace = textField("namespace", "Namespace", { value: state.namespace, placeholder: "Unknown", about }, checkName);
  const format = choiceField("format", "Written in", FORMATS, { value: state.format });
  id.box.classList.add("grow");
  id.control.classList.add("mono");
  const result = marked(card("decoded"), { "aria-live": "polite" });

  const { form, submit, problem, run, drop } = makeForm({
    fields: [id, namespace, format],
    verb: "Decode",
    busy: "Decoding…",
    async send(question) {
      replace(result);
      return question.id ? decode(question) : [];
    },
    done: (parts) => replace(result, ...parts),
  });
  form.addEventListener("input", () => {
    drop();
    replace(result);
  });
  form.addEventListener("submit", () =>
    pushState(Object.fromEntries([id, namespace, format].map(({ name, control }) => [name, control.value.trim()]))),
  );

  let typing = 0;
  async function suggestNamespaces() {
    const typed = namespace.control.value.trim();
    const listing = await api.namespaces(typed, MAX_SUGGESTIONS).catch(() => undefined);
    const isWanted = listing && typed === namespace.control.value.trim();
    if (isWanted) suggest(namespace, listing.namespaces.map(({ name, definition }) => new Option(definition.kind, name)));
  }
  namespace.control.addEventListener("focus", suggestNamespaces);
  namespace.control.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || suggestNamespaces(), TYPING_MS);
  });

  const help = faint("Paste an ID, a public ID or a serial number. With no namespace, every preset layout is tried.");
  form.append(element("h1", "", "Decode an ID"), help, element("div", "fields", id.box, namespace.box, format.box, submit), problem);
  if (state.id) run();
  return [card("decoder", form), result];
}

/** A text as it stood in JSON, a list or a quotation. @param {string} text */
const unwrapped = (text) => text.replace(/^[\s["'“‘]+|[\s\]"'”’,;]+$/g, "");

/** @param {Record<string, string>} question @returns {Promise<Child[]>} */
async function decode({ id, namespace, format }) {
  if (namespace) return decodeIn(namespace, id, format);
  /** @type {unknown} */
  let refusal = new Failure("invalid-input", "this looks like a public ID; name the namespace that has its prefix");
  if (!PUBLIC_ID.test(id)) {
    try {
      return decodedId(await api.decode({ id, ...(format && { format }) }));
    } catch (error) {
      if (!failedWith(error, "invalid-input")) throw error;
      refusal = error;
    }
  }
  const { namespaces } = await api.namespaces("", MAX_GUESSES).catch(() => Promise.reject(refusal));
  // Several may share a prefix or a pattern, and only the right one accepts a public ID.
  for (const { name } of namespaces.filter(({ definition }) => resembles(id, definition))) {
    try {
      return await decodeIn(name, id, format);
    } catch (error) {
      refusal = error;
    }
  }
  throw refusal;
}

/** @param {string} text @param {Definition} definition */
function resembles(text, { pattern, public: prefix }) {
  if (!pattern) return !!prefix && PUBLIC_ID.exec(text)?.[1].toLowerCase() === prefix;
  const shape = pattern
    .split(/(\{.*?\})/)
    .map((piece, index) => (index % 2 === 0 ? piece.replace(/\W/g, "\\$&") : piece === "{scope}" ? ".+" : "\\d+"));
  return [text, unwrapped(text)].some((it) => new RegExp(`^${shape.join("")}$`).test(it));
}

/** @param {string} namespace @param {string} id @param {string} [written] @returns {Promise<Child[]>} */
async function decodeIn(namespace, id, written) {
  const format = PUBLIC_ID.test(id) ? "public" : written;
  try {
    return decodedId(await api.decode({ id, namespace, ...(format && { format }) }), namespace);
  } catch (error) {
    // Asking for the kind first would need the store, which a node can decode without.
    const status = failedWith(error, "invalid-input") && (await api.status(namespace).catch(() => undefined));
    if (!status || !status.namespace.definition.pattern) throw error;
    const parts = await api.decodeSerial(namespace, id).catch(() => api.decodeSerial(namespace, unwrapped(id)));
    return decodedSerial(parts, namespace);
  }
}
