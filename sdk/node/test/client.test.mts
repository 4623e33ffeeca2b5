import { deepEqual, doesNotMatch, equal, rejects, throws } from "node:assert/strict";
import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { inspect, promisify } from "node:util";
import { Client } from "snowmint";
import { giveIds, stub } from "./stub.mjs";

const timeoutMs = 3_600_000;
const invalid = { name: "SnowmintError", code: "invalid-input" };

test("the string form is exact above 2^53", async (t) => {
  const url = await stub(t, (_, reply) => giveIds(reply, "counter", "9223372036854775807"));
  equal(await new Client(url).generator("a").nextIdString(), "9223372036854775807");
});

test("an ID that a proxy has made a number is not believed", async (t) => {
  const rounding = await stub(t, (_, reply) => giveIds(reply, "counter", 2 ** 60));
  const exact = await stub(t, (_, reply) => giveIds(reply, "counter", "7"));
  equal(await new Client([rounding, exact], { timeoutMs }).generator("a").nextId(), 7n);
});

test("mistakes that only JavaScript allows are refused", async (t) => {
  const url = await stub(t, (_, reply) => reply.end());
  const client = new Client(url);
  await rejects(client.decode("a", (2 ** 60) as never), invalid);
  await rejects(client.publicIds("a").encode(1 as never), invalid);
  await rejects(client.generator("a").nextIds(1.5), invalid);
  await rejects(client.serials("a").next(null as never), invalid);
  throws(() => client.generator(undefined as never), invalid);
  throws(() => new Client([undefined as never]), invalid);
  throws(() => new Client(url, { timeoutMs: NaN }), invalid);
  throws(() => new Client(url, { ca: "ca.pem" }), invalid);
});

test("calls of one turn share a request, and are served in order", async (t) => {
  const counts: unknown[] = [];
  const url = await stub(t, (request, reply) => {
    counts.push(/count=(\d+)/.exec(request.url ?? "")?.[1]);
    giveIds(reply, "counter", "1", 3);
  });
  const tickets = new Client(url, { timeoutMs }).generator("a");
  deepEqual(await Promise.all([tickets.nextId(), tickets.nextIds(2)]), [1n, [2n, 3n]]);
  deepEqual(counts, ["3"]);
});

test("a server that has closed an idle connection is not left", async (t) => {
  let asked = 0;
  const first = await stub(t, (request, reply) =>
    ++asked === 2 ? request.socket.destroy() : giveIds(reply, "counter", String(asked)),
  );
  const second = await stub(t, (_, reply) => giveIds(reply, "counter", "99"));
  const tickets = new Client([first, second], { timeoutMs }).generator("a");
  deepEqual([await tickets.nextId(), await tickets.nextId()], [1n, 3n]);
});

test("closing fails the calls that wait, and later ones with IDs in hand", async (t) => {
  const unanswered = new EventEmitter();
  const url = await stub(t, (request, reply) =>
    request.url?.includes("/held?") ? giveIds(reply, "segment", "1", 100) : unanswered.emit("one"),
  );
  const client = new Client(url, { timeoutMs });
  await client.generator("held").nextId();
  const waiting = [];
  for (const call of [
    () => client.generator("a").nextId(),
    () => client.serials("a").next(),
    () => client.decode("a", 1n),
  ]) {
    waiting.push(rejects(call(), { code: "closed" }));
    await once(unanswered, "one");
  }
  client.close();
  await Promise.all(waiting);
  await rejects(client.generator("held").nextId(), { code: "closed" });
});

test("an awaited call keeps the process alive through a pause, and no longer", async (t) => {
  let asked = 0;
  const url = await stub(t, (_, reply) =>
    ++asked % 2 === 1
      ? reply.writeHead(503).end()
      : asked === 2
        ? giveIds(reply, "counter", "7")
        : reply.end('{"public_id": "ord_7"}'),
  );
  const program = `
    const client = new (require("snowmint").Client)("${url}", { timeoutMs: ${timeoutMs} });
    client.generator("a").nextId().then(client.publicIds("a").encode).then(console.log);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", program]);
  equal(stdout, "ord_7\n");
});

test("printing a client does not show its token", async (t) => {
  const client = new Client(await stub(t, (_, reply) => reply.end()), { token: "marlin" });
  const all = [client, client.generator("a"), client.serials("a"), client.publicIds("a")];
  doesNotMatch(inspect(all, { depth: null, showHidden: true }), /marlin/);
});
