import assert from "node:assert/strict";
import { test } from "node:test";

import { createClient } from "@redis/client";
import { Redis } from "ioredis";

import { SECRET, WITH_TOKENS, serve } from "./server.js";

async function connect(t, options) {
  const { redisUrl } = await serve(t, WITH_TOKENS);
  const client = new Redis(redisUrl, { password: SECRET, retryStrategy: null, ...options });
  t.after(() => client.disconnect());
  return client;
}

test("an ID above 2^53 survives fetch and JSON.parse", async (t) => {
  const { call } = await serve(t);
  assert.deepEqual(await call("GET", "/v1/ids/big"), { ids: ["9007199254740993"] });
});

for (const protocol of [2, 3]) {
  test(`ioredis increments, pipelines and transacts in RESP${protocol}`, async (t) => {
    const client = await connect(t, { protocol, stringNumbers: true, connectionName: "test" });
    assert.equal(await client.incr("big"), "9007199254740993");
    assert.equal(await client.incrby("orders", 10), "10");
    const twice = async (batch) => (await batch.incr("orders").incr("orders").exec()).flat();
    assert.deepEqual(await twice(client.pipeline()), [null, "11", null, "12"]);
    assert.deepEqual(await twice(client.multi()), [null, "13", null, "14"]);
    await assert.rejects(client.incr("absent"), /unknown-namespace/);
  });
}

async function connectNodeRedis(t, RESP) {
  const { redisUrl } = await serve(t, WITH_TOKENS);
  const socket = { reconnectStrategy: false };
  const client = createClient({ url: redisUrl, password: SECRET, RESP, socket });
  // The server may stop first.
  client.on("error", () => {});
  t.after(() => client.isOpen && client.destroy());
  return client.connect();
}

for (const [name, open] of [
  ["ioredis", connect],
  ["node-redis in RESP2", (t) => connectNodeRedis(t, 2)],
  ["node-redis in RESP3", (t) => connectNodeRedis(t, 3)],
]) {
  test(`${name}, as installed, gets a large ID as a string and a small one as a number`, async (t) => {
    const client = await open(t);
    const ids = await Promise.all(Array.from({ length: 1000 }, () => client.incr("default")));
    assert.equal(new Set(ids).size, 1000);
    assert.equal(await client.incr("big"), "9007199254740993");
    assert.equal(await client.incr("orders"), 1);
  });
}
