// Who is using the console, and what they may do.

/** @import { Caller } from "./types.js" */

/** The secret stays in this tab, and goes only into the `Authorization` header. */
const SECRET = "snowmint-token";

/** @type {Caller | undefined} */
let caller;

export const keptSecret = () => sessionStorage.getItem(SECRET) ?? "";

/** @param {string} secret */
export const keepSecret = (secret) => (secret ? sessionStorage.setItem(SECRET, secret) : sessionStorage.removeItem(SECRET));

export const currentCaller = () => caller;

/** @param {Caller | undefined} known */
export function setCaller(known) {
  caller = known;
}

export const hasTokens = () => !!caller?.has_tokens;

/** The server shows only namespaces that the token covers, so its scopes decide. @param {"draw" | "admin"} scope */
export const may = (scope) => !!caller?.scopes.includes(scope);
