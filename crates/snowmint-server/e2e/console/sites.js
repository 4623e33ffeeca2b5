// The two ways in which the console is served to the tests. All of it listens on loopback.

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";

import { WITH_TOKENS, callerOf, launch, startServer } from "../server.js";
import { eventually } from "./browser.js";

/** A loaded machine must not look like an outage. */
const PATIENT = ["--store-timeout", "20s", "--max-wait", "20s"];

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

class Site {
  nodes = [];

  async start() {
    this.folder = mkdtempSync(`${tmpdir()}/snowmint-`);
    this.tokens = `${this.folder}/tokens.toml`;
    copyFileSync(WITH_TOKENS[1], this.tokens);
    this.url = await this.serve();
    this.call = callerOf(this.url);
    await this.create("orders", { kind: "segment" });
  }

  async startNode(store) {
    this.nodes.push(await startServer(store, ["--tokens", this.tokens, ...PATIENT]));
    return this.nodes.at(-1);
  }

  async create(name, options) {
    const reply = await this.call("PUT", `/v1/namespaces/${name}`, options);
    if (!reply.namespace) throw new Error(reply.detail);
  }

  /** Rewrites the tokens file, and has the nodes read it. */
  changeTokens(change) {
    writeFileSync(this.tokens, change(readFileSync(this.tokens, "utf8")));
    for (const { child } of this.nodes) child.kill("SIGHUP");
  }

  async stop() {
    await Promise.all(this.nodes.map((node) => node.stop("SIGKILL")));
    rmSync(this.folder, { recursive: true });
  }
}

export class SqliteSite extends Site {
  async serve() {
    return (await this.startNode(`sqlite://${this.folder}/ids.db`)).url;
  }

  sql(script) {
    const run = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 60).executescript(sys.argv[2])";
    execFileSync("python3", ["-c", run, `${this.folder}/ids.db`, script]);
  }
}

export class FleetSite extends Site {
  async serve() {
    const newest = Math.max(...readdirSync("/usr/lib/postgresql").map(Number));
    this.programs = `/usr/lib/postgresql/${newest}/bin`;
    this.owner = { cwd: "/" };
    // PostgreSQL refuses to run as root.
    if (process.getuid() === 0) {
      const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "postgres"])));
      chownSync(this.folder, uid, gid);
      Object.assign(this.owner, { uid, gid });
    }
    const settings = ["--auth", "trust", "--username", "ids", "--no-sync", `${this.folder}/data`];
    execFileSync(`${this.programs}/initdb`, settings, this.owner);
    this.port = `${await freePort()}`;
    this.store = `postgres://ids@127.0.0.1:${this.port}/postgres`;
    await this.startDatabase();
    await this.startNode(this.store);
    await this.startNode(this.store);
    return this.startNginx();
  }

  async startDatabase() {
    const settings = ["-D", `${this.folder}/data`, "-h", "127.0.0.1", "-p", this.port, "-k", this.folder];
    this.database = launch(`${this.programs}/postgres`, settings, { ...this.owner, stdio: "ignore" });
    await eventually(() => spawnSync(`${this.programs}/pg_isready`, ["--dbname", this.store]).status === 0);
  }

  stopDatabase() {
    return this.database.stop("SIGINT");
  }

  sql(script) {
    execFileSync(`${this.programs}/psql`, ["--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--command", script, this.store]);
  }

  /** With the settings in deploy/, less their third node and the Redis protocol. */
  async startNginx() {
    const [http, grpc] = [await freePort(), await freePort()];
    const [a, b] = this.nodes.map(({ url }) => new URL(url).host);
    const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((it) => `${it}_temp_path ${this.folder}/${it};`);
    const settings = readFileSync(`${import.meta.dirname}/../../../../deploy/nginx.conf`, "utf8")
      .replace(/^stream \{[^]*|^include .*|.*ids-c.*/gm, "")
      .replace("\nhttp {", `\nhttp { ${paths.join(" ")}`)
      .replaceAll("ids-a:7669", a)
      .replaceAll("ids-b:7669", b)
      .replace("listen 8080", `listen 127.0.0.1:${http}`)
      .replace("listen 8081", `listen 127.0.0.1:${grpc}`);
    writeFileSync(`${this.folder}/nginx.conf`, settings);
    const alone = `daemon off; master_process off; pid ${this.folder}/nginx.pid; error_log stderr emerg;`;
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    this.nginx = launch("nginx", ["-e", "stderr", "-c", `${this.folder}/nginx.conf`, "-g", alone], { env });
    const url = `http://127.0.0.1:${http}`;
    await eventually(() => fetch(`${url}/healthz`).then(({ ok }) => ok, () => false));
    return url;
  }

  async stop() {
    await Promise.all([this.nginx?.stop("SIGKILL"), this.database?.stop("SIGQUIT")]);
    await super.stop();
  }
}
