/** @import { Child } from "./dom.js" */

import * as api from "./api.js";
import { element, marked } from "./dom.js";
import { textField } from "./fields.js";
import { makeForm } from "./form.js";
import { failedWith, useToken } from "./http.js";
import { note } from "./widgets.js";

/** A browser refuses to send anything but ASCII in a header, in words that help nobody. @param {string} text */
function checkSecret(text) {
  if (/[‘’‚“”„«»]/.test(text)) throw new Error("this has curly quotes in it; paste the token without them");
  if (/[^ -~]/.test(text.trim())) throw new Error("this has a character that no token has, perhaps an invisible one; copy it again");
  return text.trim();
}

/** @param {string} secret */
async function tryOut(secret) {
  useToken(secret, () => {});
  await api.caller().catch((error) => {
    const isQuoted = failedWith(error, "unauthenticated") && /^["'`].*["'`]$/.test(secret);
    if (isQuoted) error.message = "the server does not know this token; paste it without the quotes around it";
    throw error;
  });
  return secret;
}

/** @param {Child} reason Why the last session ended. @param {(secret: string) => void} onAccepted */
export function signInForm(reason, onAccepted) {
  const hint = "It stays in this tab until you sign out or close the tab.";
  const token = textField("token", "Token", { isRequired: true, hint }, checkSecret);
  marked(token.control, { type: "password" });
  const { form, submit, problem } = makeForm({
    fields: [token],
    verb: "Sign in",
    busy: "Signing in…",
    send: ({ token }) => tryOut(token),
    done: onAccepted,
  });
  const why = reason && marked(note("warning", reason), { role: "alert" });
  form.append(element("h1", "", "This server needs a token"), why || "", token.box, problem, submit);
  return { box: marked(element("div", "card narrow", form), { id: "sign-in" }), control: token.control };
}
