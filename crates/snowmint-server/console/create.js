import * as api from "./api.js";
import { attempt, find, onSubmit, show } from "./dom.js";

const dialog = find("#creation", HTMLDialogElement);
const form = find("form", HTMLFormElement, dialog);
const kind = find("[name=kind]", HTMLSelectElement, form);
const gap = find("#gap", HTMLFieldSetElement, form);

/** A disabled field is left out of the request, so no option reaches a kind that refuses it. */
function showOptionsOfKind() {
  for (const options of form.querySelectorAll("fieldset")) {
    if (options.dataset.kinds) offer(options, options.dataset.kinds.includes(kind.value));
  }
  // A Snowflake namespace has a gap only if it counts something: workers, or fallback IDs.
  const chosen = new FormData(form);
  offer(gap, kind.value !== "snowflake" || chosen.has("once") || chosen.has("fallback"));
}

/** @param {HTMLFieldSetElement} options @param {boolean} isOffered */
function offer(options, isOffered) {
  options.disabled = options.hidden = !isOffered;
}

async function offerPresets() {
  const options = (await api.layouts()).map(({ preset, layout }) => new Option(layout, `${preset}`));
  show(find("#presets", HTMLElement), ...options);
}

/** @param {(name: string) => Promise<void>} onCreated */
export function setUpCreation(onCreated) {
  form.addEventListener("change", showOptionsOfKind);
  find("#cancel", HTMLElement).addEventListener("click", () => dialog.close());
  find("#new", HTMLElement).addEventListener("click", () => {
    form.reset();
    showOptionsOfKind();
    dialog.showModal();
    attempt(form, offerPresets);
  });
  onSubmit(form, async ({ name = "", step, fallback, once, js_safe, ...texts }) => {
    const switches = { fallback: !!fallback, once: !!once, js_safe: !!js_safe };
    await api.create(name, { ...texts, ...switches, step: step && Number(step) });
    dialog.close();
    await onCreated(name);
  });
}
