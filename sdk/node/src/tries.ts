import { SnowmintError } from "./error.js";
import { readRefusal } from "./replies.js";
import type { Reply, Request, Servers } from "./servers.js";
import { closed } from "./timers.js";

const PAUSE_MS = 100;
const MEMORY_MS = 1000;
const UNREACHABLE = "unreachable";

export interface Server {
  readonly index: number;
  readonly url: string;
  /** When it may be asked again. */
  notBefore: number;
  /** Whether it has failed since the last reply of any. */
  hasFailed: boolean;
}

/** Chooses the server for each try of one kind of request, and remembers how the last ones went. */
export class Tries {
  readonly #servers: Servers;
  readonly #all: Server[];
  #isRateLimited = false;
  #failedAt = 0;
  #lastFailure: SnowmintError | undefined;

  constructor(servers: Servers) {
    this.#servers = servers;
    this.#all = servers.urls.map((url, index) => ({ index, url, notBefore: 0, hasFailed: false }));
  }

  /** Tries until there is a reply or a final refusal, or the client's timeout is up. */
  async untilDeadline<T>(request: Request, read: (json: unknown) => T): Promise<T> {
    const deadline = performance.now() + this.#servers.timeoutMs;
    for (let server; (server = await this.awaitServer(deadline, request.isAwaited)); ) {
      const value = await this.once(server, request, read, deadline);
      if (value !== undefined) {
        return value;
      }
    }
    throw this.failure();
  }

  /** Waits until a server may be asked, and gives it; or at the deadline or on closing, nothing. */
  async awaitServer(deadline: number, isAwaited: boolean): Promise<Server | undefined> {
    const { timers } = this.#servers;
    for (;;) {
      const now = performance.now();
      if (timers.isClosed || now >= deadline) {
        return undefined;
      }
      const server = this.#next(now);
      if (server.notBefore <= now) {
        return server;
      }
      const ms = Math.ceil(Math.min(server.notBefore, deadline) - now);
      await new Promise<void>((resolve) => timers.start(ms, isAwaited, resolve));
    }
  }

  /** Gives what `read` makes of the reply, or nothing if another try may succeed. */
  async once<T>(
    server: Server,
    request: Request,
    read: (json: unknown) => T,
    deadline = Infinity,
  ): Promise<T | undefined> {
    // A frozen server is left soon. Once all have been tried, each has time to say what is wrong.
    const share = (this.#servers.timeoutMs / 5) * (this.haveAllFailed() ? 3 : 1);
    const limitMs = Math.min(share, deadline - performance.now());
    let reply: Reply;
    try {
      reply = await this.#servers.send(server.url, request, limitMs);
      if (reply.status >= 200 && reply.status < 300) {
        const value = read(parsed(reply));
        this.#noteAnswer(server);
        return value;
      }
    } catch (error) {
      const message = `${server.url} failed: ${reasonOf(error)}`;
      this.#noteFailure(server, new SnowmintError(UNREACHABLE, message));
      return undefined;
    }
    const refusal = refusalIn(reply, server.url);
    if (isFinal(reply.status) && refusal.code !== UNREACHABLE) {
      this.#noteAnswer(server);
      throw refusal;
    }
    this.#noteFailure(server, refusal);
    return undefined;
  }

  /** Forgets failures that are over a second old, since a server may be back by now. */
  forgetOldFailures(): void {
    if (performance.now() - this.#failedAt > MEMORY_MS) {
      this.#all.forEach((server) => (server.hasFailed = false));
    }
  }

  haveAllFailed(): boolean {
    return this.#all.every((server) => server.hasFailed);
  }

  /** Whether no server can give IDs. One that has only asked to slow down can. */
  isCutOff(): boolean {
    return this.haveAllFailed() && !this.#isRateLimited;
  }

  /** Why a caller whose wait has ended got nothing. */
  failure(): SnowmintError {
    const { timeoutMs, timers, urls } = this.#servers;
    if (timers.isClosed) {
      return closed();
    }
    const silence = `no server answered within ${timeoutMs} ms: ${urls.join(", ")}`;
    return this.#lastFailure ?? new SnowmintError(UNREACHABLE, silence);
  }

  /** The first in good standing from the preferred one on, or else whichever is free soonest. */
  #next(now: number): Server {
    const { preferred } = this.#servers;
    const inTurn = [...this.#all.slice(preferred), ...this.#all.slice(0, preferred)];
    return (
      inTurn.find((server) => !server.hasFailed && server.notBefore <= now) ??
      inTurn.reduce((best, server) => (server.notBefore < best.notBefore ? server : best))
    );
  }

  #noteAnswer(server: Server): void {
    this.#servers.preferred = server.index;
    this.#all.forEach((it) => (it.hasFailed = false));
    this.#isRateLimited = false;
    this.#lastFailure = undefined;
  }

  #noteFailure(server: Server, failure: SnowmintError): void {
    this.#failedAt = performance.now();
    server.notBefore = this.#failedAt + (failure.retryAfterMs ?? PAUSE_MS);
    server.hasFailed = true;
    // A server's own word says more than another's silence.
    if (failure.code !== UNREACHABLE || (this.#lastFailure?.code ?? UNREACHABLE) === UNREACHABLE) {
      this.#lastFailure = failure;
    }
    this.#isRateLimited = failure.code === "rate-limited";
  }
}

function isFinal(status: number): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 429;
}

/** The parser's own error would quote the body, in which a stranger may echo the token. */
function parsed(reply: Reply): unknown {
  try {
    return JSON.parse(reply.body);
  } catch {
    return undefined;
  }
}

function refusalIn(reply: Reply, url: string): SnowmintError {
  const seconds = reply.retryAfter ?? "";
  const retryAfterMs = /^[1-9][0-9]{0,4}$/.test(seconds) ? Number(seconds) * 1000 : undefined;
  try {
    return readRefusal(parsed(reply), retryAfterMs);
  } catch {
    return new SnowmintError(UNREACHABLE, `${url} answered HTTP ${reply.status}`, retryAfterMs);
  }
}

/** For a host with several addresses, Node gives an error with no message around one for each. */
function reasonOf(error: unknown): string {
  const { message, errors } = error as { message: string; errors?: unknown[] };
  return errors?.map(reasonOf).join(", ") ?? message;
}
