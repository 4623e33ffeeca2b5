// The server's routes that the console uses.

/** @import { Caller, Compliance, Decoded, DecodedSerial, Definition, Fleet } from "./types.js" */
/** @import { Listing, Plan, Snapshot, Status, Store } from "./types.js" */

import { request } from "./http.js";

/** @param {string} path @param {Record<string, string>} [query] */
const get = async (path, query) => (await request("GET", query ? `${path}?${new URLSearchParams(query)}` : path)).reply;

/** @param {string} path @param {object} [body] */
const post = async (path, body) => (await request("POST", path, body)).reply;

/** @param {string} route @param {string} name */
const pathOf = (route, name) => `v1/${route}/${encodeURIComponent(name)}`;

/** @returns {Promise<Caller>} */
export const caller = () => get("v1/caller");

/** @returns {Promise<{ status: "ready" | "degraded" | "unavailable" | "draining" }>} */
export const readiness = () => get("readyz");

/** @param {Record<string, string>} part @returns {Promise<Snapshot>} */
export const node = (part) => get("v1/node", part);

/** @returns {Promise<Fleet>} */
export const fleet = () => get("v1/fleet");

/** @returns {Promise<Store>} */
export const store = () => get("v1/store");

/** @param {string} contains @param {number} limit @param {string} [after] @returns {Promise<Listing>} */
export const namespaces = (contains, limit, after) =>
  get("v1/namespaces", { contains, limit: `${limit}`, ...(after && { after }) });

/** @returns {Promise<Definition[]>} */
export const layouts = async () => (await get("v1/layouts")).layouts;

/** @param {string} name @returns {Promise<Status>} */
export const status = (name) => get(pathOf("namespaces", name));

/** Says whether it is new. @param {string} name @param {object} options */
export const create = async (name, options) => (await request("PUT", pathOf("namespaces", name), options)).status === 201;

/** @param {string} name @param {object} changes */
export const alter = (name, changes) => request("PATCH", pathOf("namespaces", name), changes);

/** @param {string} name @param {string} past @returns {Promise<Compliance>} */
export const advance = (name, past) => post(`${pathOf("namespaces", name)}/advance`, { past });

/** @param {string} name @param {string[]} past @returns {Promise<Compliance>} */
export const advanceScopes = (name, past) => post(`${pathOf("serials", name)}/advance`, { past });

/** @param {string} name @returns {Promise<Compliance>} */
export const retire = (name) => post(`${pathOf("namespaces", name)}/retire`);

/** @param {string} name */
export const remove = (name) => request("DELETE", pathOf("namespaces", name));

/** @param {string} name @param {string | undefined} scope @param {boolean} isPublic @returns {Promise<string>} */
export async function draw(name, scope, isPublic) {
  const query = new URLSearchParams({ ...(scope && { scope }), ...(isPublic && { format: "public" }) });
  return (await post(`${pathOf("ids", name)}?${query}`)).ids[0];
}

/** @param {Record<string, string>} question @returns {Promise<Decoded>} */
export const decode = (question) => get("v1/decode", question);

/** @param {string} name @param {string} text @returns {Promise<DecodedSerial>} */
export const decodeSerial = (name, text) => get(`${pathOf("serials", name)}/decode`, { text });

/** @param {Record<string, string>} needs @returns {Promise<Plan>} */
export const plan = (needs) => get("v1/plan", needs);
