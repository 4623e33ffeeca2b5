import * as http from "node:http";
import * as https from "node:https";
import type { ClientOptions } from "./api.js";
import { checkedAuthority, checkedTimeout, checkedToken, checkedUrls } from "./input.js";
import { Timers } from "./timers.js";

const MAX_REPLY_BYTES = 16 << 20;
/** A firewall may drop a connection that is idle for long, and tell neither end. */
const MAX_IDLE_MS = 90_000;
/** Node cannot exit while a socket connects, even one that is unreferenced. */
const MAX_BACKGROUND_CONNECT_MS = 1000;

export interface Request {
  path: string;
  /** Makes it a POST. */
  body?: string;
  /** Whether it is a call's own, which must keep the process alive. */
  isAwaited: boolean;
  /** Whether it only fetches IDs to keep in hand. */
  isAhead?: boolean;
}

export interface Reply {
  status: number;
  retryAfter: string | undefined;
  body: string;
}

/** A client's servers, and the way to send one of them a request. */
export class Servers {
  readonly urls: readonly string[];
  readonly timeoutMs: number;
  readonly timers = new Timers();
  /** The server that answered last. IDs rise only while one server gives them. */
  preferred = 0;

  readonly #headers: http.OutgoingHttpHeaders = {};
  readonly #plain: http.Agent;
  readonly #secure: https.Agent;

  constructor(urls: unknown, { token, timeoutMs, ca }: ClientOptions) {
    this.urls = checkedUrls(urls);
    this.timeoutMs = checkedTimeout(timeoutMs ?? 10_000);
    const secret = checkedToken(token ?? "");
    if (secret) {
      this.#headers.authorization = `Bearer ${secret}`;
    }
    const pool = { keepAlive: true, timeout: MAX_IDLE_MS };
    this.#plain = new http.Agent(pool);
    this.#secure = new https.Agent(ca == null ? pool : { ...pool, ca: checkedAuthority(ca) });
  }

  /** Sends one request. The limit covers the reply's body too. */
  async send(url: string, request: Request, limitMs: number): Promise<Reply> {
    const deadline = performance.now() + limitMs;
    for (;;) {
      this.timers.checkOpen();
      const outgoing = this.#open(url, request);
      try {
        return await this.#exchange(outgoing, request, Math.ceil(deadline - performance.now()));
      } catch (error) {
        // That a server has closed an idle connection is no reason to leave it.
        const wasReset = (error as NodeJS.ErrnoException).code === "ECONNRESET";
        if (!outgoing.reusedSocket || !wasReset) {
          throw error;
        }
      }
    }
  }

  close(): void {
    this.timers.close();
    this.#plain.destroy();
    this.#secure.destroy();
  }

  #open(url: string, { path, body }: Request): http.ClientRequest {
    const options =
      body === undefined
        ? { headers: this.#headers }
        : { method: "POST", headers: { ...this.#headers, "content-type": "application/json" } };
    return url.startsWith("https:")
      ? https.request(url + path, { ...options, agent: this.#secure })
      : http.request(url + path, { ...options, agent: this.#plain });
  }

  #exchange(outgoing: http.ClientRequest, request: Request, limitMs: number): Promise<Reply> {
    const cancels: (() => void)[] = [];
    const reply = new Promise<Reply>((resolve, reject) => {
      const fail = (error: Error) => {
        reject(error);
        outgoing.destroy();
      };
      const allow = (ms: number, what: string) => {
        const giveUp = () => fail(new Error(`no ${what} in ${ms} ms`));
        const cancel = this.timers.start(ms, request.isAwaited, giveUp);
        cancels.push(cancel);
        return cancel;
      };
      allow(Math.max(1, limitMs), "reply");
      outgoing.on("socket", (socket) => {
        socket.unref();
        if (socket.connecting && request.isAhead) {
          socket.once("connect", allow(MAX_BACKGROUND_CONNECT_MS, "connection"));
        }
      });
      outgoing.on("response", (incoming) => void readWhole(incoming).then(resolve, fail));
      outgoing.on("error", fail);
      outgoing.end(request.body);
    });
    return reply.finally(() => cancels.forEach((cancel) => cancel()));
  }
}

function readWhole(incoming: http.IncomingMessage): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_REPLY_BYTES) {
        reject(new Error(`its reply is longer than ${MAX_REPLY_BYTES} bytes`));
      }
    });
    incoming.on("error", reject);
    incoming.on("end", () => {
      const body = Buffer.concat(chunks).toString();
      resolve({ status: incoming.statusCode ?? 0, retryAfter: incoming.headers["retry-after"], body });
    });
  });
}
