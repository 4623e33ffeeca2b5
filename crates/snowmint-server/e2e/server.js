import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export const SECRET = "test-secret-for-everything";
export const WITH_TOKENS = ["--tokens", `${import.meta.dirname}/tokens.toml`];

/** Gives a function that calls the server at `url` with the token that may do everything. */
export const callerOf = (url) => async (method, path, body) => {
  const headers = { Authorization: `Bearer ${SECRET}` };
  return (await fetch(url + path, { method, headers, body: JSON.stringify(body) })).json();
};

/** Starts a program. `stop` signals it, and waits for its end. */
export function launch(program, args, options) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  const exited = once(child, "exit");
  return { child, stop: (signal) => (child.kill(signal), exited) };
}

/** Starts a server, and waits until it is ready. */
export async function startServer(store, flags = []) {
  const listen = ["--listen", "127.0.0.1:0", "--resp-listen", "127.0.0.1:0"];
  const command = ["serve", "--store", store, "--log-level", "error", ...listen, ...flags];
  const { child, stop } = launch(process.env.SNOWMINT, command);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const address = async () => (await lines.next()).value.replace("listening on ", "");
  const [url, redisUrl] = [await address(), await address()];
  return { url, redisUrl, call: callerOf(url), child, stop };
}

/** Starts a server that ends with `test`, with the segment `orders` and a counter from 2^53 + 1. */
export async function serve(test, flags = []) {
  const server = await startServer("memory:", flags);
  test.after(() => server.stop());
  await server.call("PUT", "/v1/namespaces/orders", { kind: "segment" });
  await server.call("PUT", "/v1/namespaces/big", { kind: "counter", start: "9007199254740993" });
  return server;
}
