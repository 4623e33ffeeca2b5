import { performance } from "node:perf_hooks";
import type { Run } from "./replies.js";

const MAX_AGE_MS = 1000;

interface HeldRun extends Run {
  askedAt: number;
}

/** The IDs that a generator has in hand, in the order in which they came. */
export class Held {
  count = 0;
  /** The next run is last, since only that end of an array is cheap to remove. */
  #runs: HeldRun[] = [];
  /** Snowflake IDs hold their time. */
  #ages = false;

  /** Adds a batch, which takes the place of whatever is too old. Returns its size. */
  add(batch: Run[], askedAt: number, ages: boolean): number {
    if (!this.isFresh()) {
      this.#runs = [];
      this.count = 0;
    }
    const size = batch.reduce((sum, run) => sum + run.count, 0);
    const added = batch.map(({ first, count, step }) => ({ first, count, step, askedAt }));
    this.#runs = added.reverse().concat(this.#runs);
    this.count += size;
    this.#ages = ages;
    return size;
  }

  /** Whether the next ID is young enough. Old ones are kept only while there is nothing better. */
  isFresh(): boolean {
    if (!this.#ages || this.count === 0) {
      return true;
    }
    const oldest = performance.now() - MAX_AGE_MS;
    if (this.#runs[0]!.askedAt < oldest) {
      return false;
    }
    while (this.#next().askedAt < oldest) {
      this.count -= this.#runs.pop()!.count;
    }
    return true;
  }

  /** Takes the next ID, of which there must be one. */
  take(): bigint {
    const run = this.#next();
    const id = run.first;
    run.first += run.step;
    this.count--;
    if (--run.count === 0) {
      this.#runs.pop();
    }
    return id;
  }

  #next(): HeldRun {
    return this.#runs[this.#runs.length - 1]!;
  }
}
