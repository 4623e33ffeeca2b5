// IDs a second for one caller, beside one INCR for each ID from ioredis. It starts its own servers.
//
//     cd sdk/node && npm ci && npm ci --prefix bench && SNOWMINT=PATH node bench/rates.mjs
import { execFileSync, spawn } from "node:child_process";
import console from "node:console";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { Redis } from "ioredis";
import { Client } from "../dist/index.js";

const ROUNDS = 5;
const ROUND_MS = 1000;
const NAMESPACES = {
  segment: ["--kind", "segment"],
  standard: ["--layout", "standard"],
  "high-throughput": ["--layout", "high-throughput"],
};

const snowmint = process.env.SNOWMINT ?? "snowmint";
const folder = mkdtempSync(`${tmpdir()}/snowmint-`);
const children = [];
process.on("exit", () => {
  children.forEach((child) => child.kill("SIGKILL"));
  rmSync(folder, { recursive: true });
});

/** Starts a server, and gives the match once it has printed `ready`. */
function start(command, words, ready) {
  const child = spawn(command, words, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  children.push(child);
  return new Promise((resolve) => {
    child.stdout.on("data", (text) => ready.test(text) && resolve(ready.exec(text)[0]));
  });
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function rateOf(draw) {
  const began = performance.now();
  let count = 0;
  let last = 0;
  while (performance.now() - began < ROUND_MS) {
    for (let i = 0; i < 1000; i++, count++) {
      const id = await draw();
      if (i === 0 && !(last < (last = id))) {
        throw new Error(`${id} did not rise`);
      }
    }
  }
  return (count * 1000) / (performance.now() - began);
}

const store = ["--store", `sqlite://${folder}/ids.db`, "--log-level", "error"];
for (const [name, options] of Object.entries(NAMESPACES)) {
  execFileSync(snowmint, ["create", name, ...options, ...store], { stdio: "pipe" });
}
const client = new Client(await start(snowmint, ["serve", "--listen", "127.0.0.1:0", ...store], /http\S+/));
const port = await freePort();
await start("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""], /Ready to accept/);
const redis = new Redis(port, "127.0.0.1");

const entrants = [
  { name: "INCR", draw: () => redis.incr("ids"), rates: [] },
  ...Object.keys(NAMESPACES).map((name) => ({ name, draw: client.generator(name).nextId, rates: [] })),
];
// The first round warms up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const { draw, rates } of entrants) {
    rates.push(await rateOf(draw));
  }
}
const sorted = ({ rates }) => rates.slice(1).map(Math.round).sort((a, b) => a - b);
const median = (entrant) => sorted(entrant)[ROUNDS >> 1];
console.table(
  entrants.map((it) => ({
    name: it.name,
    median: median(it),
    lowest: sorted(it)[0],
    highest: sorted(it).at(-1),
    times: Math.round(median(it) / median(entrants[0])),
  })),
);
process.exit();
