import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export const SECRET = "test-secret-for-everything";
export const WITH_TOKENS = ["--tokens", `${import.meta.dirname}/tokens.toml`];

/** Starts a server that ends with `test`, with the segment `orders` and a counter from 2^53 + 1. */
export async function serve(test, flags = [], store = "memory:") {
  const listen = ["--listen", "127.0.0.1:0", "--resp-listen", "127.0.0.1:0"];
  const command = ["serve", "--store", store, "--log-level", "error", ...listen, ...flags];
  const child = spawn(process.env.SNOWMINT, command, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = () => (child.kill(), exited);
  test.after(stop);

  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const address = async () => (await lines.next()).value.replace("listening on ", "");
  const [url, redisUrl] = [await address(), await address()];
  const call = async (method, path, body) => {
    const headers = { Authorization: `Bearer ${SECRET}` };
    return (await fetch(url + path, { method, headers, body: JSON.stringify(body) })).json();
  };
  await call("PUT", "/v1/namespaces/orders", { kind: "segment" });
  await call("PUT", "/v1/namespaces/big", { kind: "counter", start: "9007199254740993" });
  return { url, redisUrl, call, stop };
}
