// Forms that change the store, and the notice of what came of them.

/** @import { Child, Tone } from "./dom.js" */
/** @import { Form } from "./form.js" */

import { element, marked, part, show } from "./dom.js";
import { makeForm } from "./form.js";
import { breakable, button, note } from "./widgets.js";

/** @type {HTMLElement | undefined} */
let carried;

/** @param {Tone} tone @param {...Child} message */
export function notify(tone, ...message) {
  show(part("notice"), note(tone, ...message));
  part("notice").scrollIntoView({ block: "nearest" });
}

/** Opens another page, with a notice at its top. @param {string} address @param {Tone} tone @param {Child} message */
export function goWithNotice(address, tone, message) {
  if (address === location.hash) return notify(tone, message);
  carried = note(tone, message);
  location.hash = address;
}

/** A page starts without the last one's dialog and notice. */
export function clearForNewPage() {
  show(part("notice"), carried);
  carried = undefined;
  document.querySelector("dialog")?.close();
}

/**
 * Each opening makes a new form, so a late reply to one that was cancelled has nowhere to go.
 * @template Result
 * @param {Form<Result> & { title: string, doubt: string, isDangerous?: boolean }} options
 * @param {...Child} body
 */
export function openDialog({ title, isDangerous, done, ...options }, ...body) {
  const dialog = marked(element("dialog", "card"), { "aria-labelledby": "dialog-title" });
  const { form, submit, problem, isBusy } = makeForm({
    ...options,
    done(result) {
      if (!dialog.open) return;
      dialog.close();
      done(result);
    },
  });
  if (isDangerous) submit.classList.add("danger");
  const cancel = button("Cancel", () => dialog.close());
  const top = marked(element("h2", "", breakable(title)), { id: "dialog-title" });
  const foot = element("footer", "stack", problem, element("div", "actions", cancel, submit));
  form.append(top, element("div", "stack", ...body), foot);
  dialog.addEventListener("close", () => {
    if (isBusy()) notify("warning", `“${title}” was closed before the server answered. The change may still be made.`);
    dialog.remove();
  });
  show(part("notice"));
  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
}
