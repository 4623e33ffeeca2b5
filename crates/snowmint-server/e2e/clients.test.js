import assert from "node:assert/strict";
import { test } from "node:test";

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

test("ioredis rounds a large ID without stringNumbers, as the manual warns", async (t) => {
  const client = await connect(t);
  assert.notEqual(BigInt(await client.incr("big")), 9007199254740993n);
});
