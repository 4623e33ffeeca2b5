/** @import { Decoded, DecodedSerial, Definition, Listing, Plan, Snapshot, Status, Store } from "./types.js" */

const TOKEN = "snowmint-token";
const TIMEOUT_MS = 15_000;

/** The server wants a token, or another one. */
export class Unauthenticated extends Error {}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
/** @param {string} token */
export const useToken = (token) => sessionStorage.setItem(TOKEN, token);

/**
 * Paths are relative, so that the console also works under a proxy's prefix.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(path, { ...options, headers, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("application/json")) return response.json();
  if (!type.startsWith("application/problem+json")) {
    throw new Error(`the server answered with status ${response.status}`);
  }
  const { detail } = await response.json();
  throw response.status === 401 ? new Unauthenticated(detail) : new Error(detail);
}

const segment = encodeURIComponent;

/** @returns {Promise<{ status: "ready" | "degraded" | "unavailable" | "draining" }>} */
export const readiness = () => call("readyz");

/** The page is refreshed all the time, so it asks for only so many namespaces. */
const page = (prefix = "") => new URLSearchParams({ prefix, limit: "200" });

/** @param {string} [prefix] @returns {Promise<Snapshot>} */
export const node = (prefix) => call(`v1/node?${page(prefix)}`);

/** @returns {Promise<Store>} */
export const store = () => call("v1/store");

/** @param {string} prefix @returns {Promise<Listing>} */
export const namespaces = (prefix) => call(`v1/namespaces?${page(prefix)}`);

/** @returns {Promise<Definition[]>} */
export const layouts = async () => (await call("v1/layouts")).layouts;

/** @param {string} name @returns {Promise<Status>} */
export const status = (name) => call(`v1/namespaces/${segment(name)}`);

/** @param {string} name @param {object} options @returns {Promise<Status>} */
export const create = (name, options) =>
  call(`v1/namespaces/${segment(name)}`, { method: "PUT", body: JSON.stringify(options) });

/** @param {string} name @param {string} format @returns {Promise<string>} */
export const draw = async (name, format) =>
  (await call(`v1/ids/${segment(name)}?format=${format}`, { method: "POST" })).ids[0];

/** @param {string} name @param {string} id @param {string} format @returns {Promise<Decoded>} */
export const decode = (name, id, format) =>
  call(`v1/decode/${segment(name)}/${segment(id)}?format=${format}`);

/** @param {string} name @param {string} text @returns {Promise<string>} */
export const decodePublic = async (name, text) =>
  (await call(`v1/public/${segment(name)}/decode/${segment(text)}`)).id;

/** @param {string} name @param {string} scope @returns {Promise<string>} */
export const drawSerial = async (name, scope) =>
  (await call(`v1/ids/${segment(name)}`, { method: "POST", body: JSON.stringify({ scope }) })).ids[0];

/** @param {string} name @param {string} text @returns {Promise<DecodedSerial>} */
export const decodeSerial = (name, text) =>
  call(`v1/serials/${segment(name)}/decode?${new URLSearchParams({ text })}`);

/** @param {Record<string, string>} needs @returns {Promise<Plan>} */
export const plan = (needs) => call(`v1/plan?${new URLSearchParams(needs)}`);
