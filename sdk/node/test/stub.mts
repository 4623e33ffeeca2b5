import { once } from "node:events";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

/** Serves on a free port until the test ends, and gives the URL. */
export async function stub(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function giveIds(reply: ServerResponse, kind: string, first: unknown, count = 1): void {
  reply.end(JSON.stringify({ kind, runs: [{ first, count, step: 1 }], texts: [] }));
}
