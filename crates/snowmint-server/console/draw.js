// Getting IDs from a namespace: one here and now, and the code for more.

/** @import { Namespace } from "./types.js" */

import { addressOf, serverUrl } from "./address.js";
import * as api from "./api.js";
import { element, marked, replace, show } from "./dom.js";
import { checkField, textField } from "./fields.js";
import { makeForm } from "./form.js";
import { hasTokens, may } from "./session.js";
import { LANGUAGES } from "./snippets.js";
import { announcer, button, copier, faint, heading, link, prose } from "./widgets.js";

const SCOPE = /^[A-Za-z0-9._:-]{1,64}$/;
const SAMPLE_SCOPE = "example";

/** It stays chosen from one namespace to the next. */
let language = "curl";

/** @param {string} text */
function checkScope(text) {
  if (!SCOPE.test(text.trim())) throw new Error("a scope is 1 to 64 letters, digits and `._:-`");
  return text.trim();
}

/** @param {Namespace} namespace */
export function drawingOf({ name, definition }) {
  const hint = "A new scope starts at 1, and stays in the store for good.";
  const scope = textField("scope", "Scope", { isRequired: true, hint, about: /scope/ }, checkScope);
  const isPublic = checkField("public", "As a public ID");
  scope.box.hidden = !definition.pattern?.includes("{scope}");
  isPublic.box.hidden = !definition.public;

  const drawn = announcer("status");
  const { form, submit, problem } = makeForm({
    fields: [scope, isPublic],
    verb: "Draw an ID",
    busy: "Drawing…",
    send(values) {
      replace(drawn);
      return api.draw(name, values.scope, !!values.public);
    },
    done(id) {
      const text = element("output", "mono figure", id);
      const holdsMore = definition.layout || definition.pattern || id.includes("_");
      const decode = holdsMore && link(addressOf("decoder", { id, namespace: name }), "Decode");
      replace(drawn, heading(text, element("span", "copier", decode, copier("the ID", text))));
    },
  });
  const offer = heading(submit, faint("It is a real one, and is never issued again."));
  form.append(scope.box, isPublic.box, may("draw") ? offer : faint("This token may not draw IDs."), problem, drawn);
  // With no button, Enter would still send the form.
  if (!may("draw")) form.append(marked(element("button", ""), { hidden: "", disabled: "" }));

  const snippets = snippetsOf(() => {
    const typed = scope.control.value.trim();
    const ownScope = scope.box.hidden ? "" : SCOPE.test(typed) ? typed : SAMPLE_SCOPE;
    return { name, scope: definition.pattern ? ownScope : undefined, isPublic: !!isPublic.read() };
  });
  form.addEventListener("input", snippets.update);
  return [element("h2", "", "Get IDs"), form, snippets.box];
}

/** @param {() => { name: string, scope?: string, isPublic: boolean }} wish */
function snippetsOf(wish) {
  const code = marked(element("pre", "code"), { tabindex: 0, role: "region", "aria-label": "Snippet" });
  const needs = faint();
  const tabs = Object.keys(LANGUAGES).map((name) =>
    button(name, () => {
      language = name;
      update();
    }),
  );
  function update() {
    const chosen = LANGUAGES[language];
    for (const tab of tabs) tab.ariaPressed = `${tab.textContent === language}`;
    show(code, chosen.write({ ...wish(), url: serverUrl(), needsToken: hasTokens() }));
    show(needs, prose(hasTokens() ? `${chosen.needs} ${chosen.token}` : chosen.needs));
  }
  update();
  const choice = marked(element("div", "tabs", ...tabs), { role: "group", "aria-label": "Language" });
  return { box: element("div", "stack", heading(choice, copier("the snippet", code)), code, needs), update };
}
