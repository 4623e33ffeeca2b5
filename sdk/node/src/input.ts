// Checks of what callers give, who may have no type checker. No error repeats a URL or a token.
import { SnowmintError } from "./error.js";

const MAX_BATCH = 10_000_000;
/** The longest that a timer can wait. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

function invalid(message: string): SnowmintError {
  return new SnowmintError("invalid-input", message);
}

export function checkedText(what: string, text: unknown): string {
  if (typeof text !== "string") {
    throw invalid(`${what} must be a string, not ${typeof text}`);
  }
  return text;
}

export function checkedUrls(given: unknown): string[] {
  const urls: unknown[] = Array.isArray(given) ? given : [given];
  if (urls.length === 0) {
    throw invalid("a client needs a server's URL");
  }
  return urls.map((it) => {
    const url = checkedText("a server's URL", it).trim();
    if (!/^https?:\/\/[^\s/@?#,][^\s@?#,]*$/i.test(url) || !URL.canParse(url)) {
      throw invalid("a server's URL is http://HOST:PORT or https://HOST:PORT, and holds no token");
    }
    return new URL(url).href.replace(/\/+$/, "");
  });
}

export function checkedToken(given: unknown): string {
  const token = checkedText("the token", given).trim();
  if (!/^[ -~]*$/.test(token)) {
    throw invalid("the token holds a character that is not ASCII; copy it again");
  }
  return token;
}

export function checkedTimeout(ms: number): number {
  if (typeof ms !== "number" || !(ms >= 1 && ms <= MAX_TIMEOUT_MS)) {
    throw invalid(`timeoutMs cannot be ${ms}; give a number from 1 to ${MAX_TIMEOUT_MS}`);
  }
  return ms;
}

export function checkedAuthority(ca: unknown): string {
  const pem = ca instanceof Uint8Array ? Buffer.from(ca).toString() : checkedText("ca", ca);
  if (!pem.includes("CERTIFICATE-----")) {
    throw invalid("ca holds no certificate in PEM; give the file's content, not its name");
  }
  return pem;
}

export function checkedName(name: string): string {
  if (!/^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$/.test(checkedText("a namespace's name", name))) {
    const form = "1 to 128 letters, digits and ._:-";
    throw invalid(`${JSON.stringify(name)} is no namespace's name, which is ${form}`);
  }
  return name;
}

export function checkedCount(count: number): number {
  if (!Number.isInteger(count) || count < 0 || count > MAX_BATCH) {
    throw invalid(`a batch cannot have ${count} IDs; ask for a number from 0 to ${MAX_BATCH}`);
  }
  return count;
}

export function checkedId(id: bigint | string): string {
  if (typeof id === "number") {
    throw invalid("an ID cannot be a number, which may have been rounded; give a bigint or a string");
  }
  const text = String(id);
  if (!/^[0-9]{1,20}$/.test(text)) {
    throw invalid(`${JSON.stringify(text)} is no ID, which is 1 to 20 decimal digits`);
  }
  return text;
}
