import { setImmediate as nextTurn } from "node:timers/promises";
import { SnowmintError } from "./error.js";
import { Held } from "./held.js";
import { checkedCount } from "./input.js";
import { type Batch, readBatch } from "./replies.js";
import type { Servers } from "./servers.js";
import type { Server, Tries } from "./tries.js";

const MAX_IDS = 100_000;
const MAX_TEXTS = 1000;
/** A batch should last this long, and the next is asked for when half of one is left. */
const AIM_MS = 500;
const MAX_GROWTH = 8;

interface Waiter {
  readonly count: number;
  readonly values: (bigint | string)[];
  isInRequest: boolean;
  release(refusal?: SnowmintError): void;
}

/**
 * The IDs of one namespace, or the texts of one scope: those in hand, and the callers who wait.
 *
 * One request is out at a time, so batches arrive in order. Of a counter or a serial, a reply goes
 * only to those who were waiting when it was asked for, which keeps their order strict.
 */
export class Supply {
  readonly #servers: Servers;
  readonly #tries: Tries;
  readonly #path: string;
  /** Only a supply of texts has one. */
  readonly #scope: string | undefined;

  readonly #held = new Held();
  /** In the order in which they came. */
  readonly #waiters = new Set<Waiter>();
  #isFetching = false;
  #lowWater = 0;
  /** How many IDs were handed out since the last batch came, and when that was asked for. */
  #taken = 0;
  #askedAt = performance.now();

  constructor(servers: Servers, tries: Tries, path: string, scope?: string) {
    this.#servers = servers;
    this.#tries = tries;
    this.#path = path;
    this.#scope = scope;
  }

  get hasWaiters(): boolean {
    return this.#waiters.size > 0;
  }

  nextId(): Promise<bigint> {
    const held = this.#held;
    if (this.#servers.timers.isClosed || this.hasWaiters || held.count === 0 || !held.isFresh()) {
      return this.#awaitId();
    }
    this.#taken++;
    const id = held.take();
    if (held.count < this.#lowWater) {
      this.#startFetching();
    }
    return Promise.resolve(id);
  }

  /** Gives IDs, or texts if the supply has a scope. */
  async next<T extends bigint | string>(count: number): Promise<T[]> {
    this.#servers.timers.checkOpen();
    const values: T[] = [];
    const refusal = checkedCount(count) > 0 && (await this.#fill(values, count));
    if (refusal) {
      // Made anew, so that it has this caller's stack.
      throw new SnowmintError(refusal.code, refusal.message, refusal.retryAfterMs);
    }
    return values;
  }

  async #awaitId(): Promise<bigint> {
    return (await this.next<bigint>(1))[0]!;
  }

  #fill(values: Waiter["values"], count: number): Promise<SnowmintError | undefined> {
    const { timers, timeoutMs } = this.#servers;
    return new Promise((resolve) => {
      const release = (refusal?: SnowmintError) => {
        cancel();
        this.#waiters.delete(waiter);
        resolve(refusal);
      };
      const cancel = timers.start(timeoutMs, true, () => release(this.#tries.failure()));
      const waiter = { count, values, isInRequest: false, release };
      this.#waiters.add(waiter);
      if (!this.#isFetching) {
        this.#tries.forgetOldFailures();
      }
      if (this.#held.count > 0 && (this.#held.isFresh() || this.#tries.isCutOff())) {
        this.#serveHeld();
      }
      if (this.#isWanted()) {
        this.#startFetching();
      }
    });
  }

  #serveHeld(): void {
    this.#taken += this.#serve(this.#held.count, () => this.#held.take(), false);
  }

  /** Hands out up to `most` values, first come first served, and returns how many. */
  #serve(most: number, take: (index: number) => bigint | string, isStrict: boolean): number {
    let given = 0;
    for (const waiter of this.#waiters) {
      if (isStrict && !waiter.isInRequest) {
        break;
      }
      while (given < most && waiter.values.length < waiter.count) {
        waiter.values.push(take(given++));
      }
      if (waiter.values.length < waiter.count) {
        break;
      }
      waiter.release();
    }
    return given;
  }

  #isWanted(): boolean {
    const isStale = this.#lowWater > 0 && !this.#held.isFresh();
    return this.hasWaiters || this.#held.count < this.#lowWater || isStale;
  }

  #startFetching(): void {
    if (!this.#isFetching) {
      this.#isFetching = true;
      void this.#fetch();
    }
  }

  /** Asks for as long as someone waits. For IDs to keep in hand, it asks each server once. */
  async #fetch(): Promise<void> {
    do {
      // Callers of the same turn share a request, and its time does not run before it can be sent.
      await nextTurn();
      const server = await this.#tries.awaitServer(Infinity, false);
      if (!server) {
        return;
      }
      // Those who waited may have left during the pause.
      if (this.#isWanted()) {
        await this.#fetchFrom(server);
      }
      if (this.#tries.isCutOff()) {
        this.#serveHeld();
      }
    } while (this.hasWaiters || (this.#isWanted() && !this.#tries.haveAllFailed()));
    this.#isFetching = false;
  }

  async #fetchFrom(server: Server): Promise<void> {
    const now = performance.now();
    const path = `${this.#path}?${this.#demand(now)}`;
    const request = { path, isAwaited: false, isAhead: !this.hasWaiters };
    const read = (json: unknown) => readBatch(json, this.#scope !== undefined);
    const [first] = this.#waiters;
    try {
      const batch = await this.#tries.once(server, request, read);
      if (batch) {
        this.#deliver(batch, now);
      }
    } catch (refusal) {
      this.#refuse(refusal as SnowmintError, first);
    }
  }

  #demand(now: number): string {
    const most = this.#scope === undefined ? MAX_IDS : MAX_TEXTS;
    let least = 0;
    let count = 0;
    for (const waiter of this.#waiters) {
      waiter.isInRequest = true;
      count += waiter.count - waiter.values.length;
      least ||= count;
    }
    const ahead = Math.floor(this.#taken * Math.min(MAX_GROWTH, AIM_MS / (now - this.#askedAt)));
    return new URLSearchParams({
      ...(this.#scope !== undefined && { scope: this.#scope }),
      least: String(Math.min(least || 1, most)),
      count: String(Math.min(count || 1, most)),
      ahead: String(Math.min(ahead, most)),
    }).toString();
  }

  #deliver({ kind, runs, texts }: Batch, askedAt: number): void {
    if (texts.length > 0) {
      this.#serve(texts.length, (index) => texts[index]!, true);
    } else if (kind === "snowflake" || kind === "segment") {
      this.#lowWater = Math.floor(this.#held.add(runs, askedAt, kind === "snowflake") / 2);
      this.#taken = 0;
      this.#askedAt = askedAt;
      this.#serveHeld();
    } else {
      const once = new Held();
      this.#serve(once.add(runs, askedAt, false), () => once.take(), true);
    }
  }

  /** A refusal of `least` is the first caller's alone, who may have left. Each other asks again. */
  #refuse(refusal: SnowmintError, first: Waiter | undefined): void {
    this.#lowWater = 0;
    const isOfSize = refusal.code === "invalid-input" || refusal.code === "exhausted";
    for (const waiter of this.#waiters) {
      if (!waiter.isInRequest || (isOfSize && waiter !== first)) {
        return;
      }
      waiter.release(refusal);
    }
  }
}
