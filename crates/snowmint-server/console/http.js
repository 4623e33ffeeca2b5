// Requests, and what their failures mean.

const TIMEOUT_MS = 20_000;

export class Failure extends Error {
  /** @param {string} code The server's, or `no-contact`. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {...string} codes */
export const failedWith = (error, ...codes) => error instanceof Failure && codes.includes(error.code);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** After these, the store may or may not have made a change. @param {unknown} error */
export const leavesDoubt = (error) => failedWith(error, "no-contact", "store-unavailable", "would-block");

let credentials = { secret: "", onRefused: () => {} };

/** @param {string} secret @param {() => void} onRefused Called when the server does not know it. */
export function useToken(secret, onRefused) {
  credentials = { secret, onRefused };
}

/**
 * Paths are relative, so that the console also works under a proxy's prefix.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<{ status: number, reply: any }>}
 */
export async function request(method, path, body) {
  const used = credentials;
  const headers = new Headers({ "Content-Type": "application/json" });
  if (used.secret) headers.set("Authorization", `Bearer ${used.secret}`);
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
  const noContact = () => Promise.reject(new Failure("no-contact", "the server does not answer"));
  const response = await fetch(path, options).catch(noContact);
  const { status } = response;
  const type = response.headers.get("Content-Type") ?? "";
  if (status === 204) return { status, reply: null };
  if (type.startsWith("application/json")) return { status, reply: await response.json().catch(noContact) };
  if (!type.startsWith("application/problem+json")) {
    if ([414, 431].includes(status)) throw new Failure("too-large", "that is too long for the server to read");
    throw new Failure("no-contact", `a proxy answered in the server's place, with status ${status}`);
  }
  const { code, detail } = await response.json().catch(noContact);
  // A late refusal of an earlier token says nothing about this one.
  if (status === 401 && used === credentials) used.onRefused();
  throw new Failure(code, detail);
}
