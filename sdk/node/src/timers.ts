import { SnowmintError } from "./error.js";

export function closed(): SnowmintError {
  return new SnowmintError("closed", "this Client is closed; make another");
}

/**
 * All of a client's waits, which closing ends at once.
 *
 * No socket keeps the process alive. Only the timer of a call that someone awaits does.
 */
export class Timers {
  isClosed = false;
  readonly #running = new Set<() => void>();

  /** Calls `ring` after `ms`, or on closing. Returns what cancels that. */
  start(ms: number, isAwaited: boolean, ring: () => void): () => void {
    const cancel = () => {
      clearTimeout(timer);
      return this.#running.delete(end);
    };
    const end = () => {
      if (cancel()) {
        ring();
      }
    };
    // If the program has blocked the event loop, a reply that came meanwhile is read first.
    const timer = setTimeout(() => setImmediate(end), ms);
    if (!isAwaited) {
      timer.unref();
    }
    this.#running.add(end);
    return cancel;
  }

  checkOpen(): void {
    if (this.isClosed) {
      throw closed();
    }
  }

  close(): void {
    this.isClosed = true;
    this.#running.forEach((end) => end());
  }
}
