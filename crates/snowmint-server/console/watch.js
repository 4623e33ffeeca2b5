// Keeps a reply fresh, and knows when it is not.

/** A reply is old after this long, even if no request has failed yet. */
const OLD_AFTER_MS = 12_000;

/**
 * @template Value
 * @typedef {object} Reading
 * @property {Value} [value] The last reply.
 * @property {number} at When it came.
 * @property {boolean} isOld Whether it may no longer be true. If none came, whether one is overdue.
 * @property {unknown} [error] Why the last request failed.
 * @property {() => Promise<void>} refresh Asks again now, and ignores replies that are on their way.
 */

/**
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {number} intervalMs
 * @param {AbortSignal} signal Ends it.
 * @param {() => void} onChange
 * @returns {Reading<Value>}
 */
export function watch(read, intervalMs, signal, onChange) {
  /** @type {Reading<Value>} */
  const reading = { at: 0, isOld: false, refresh };
  let [turn, isWaiting, nextTimer, ageTimer] = [0, false, 0, setTimeout(age, OLD_AFTER_MS)];

  function age() {
    reading.isOld = true;
    if (!signal.aborted) onChange();
  }

  async function refresh() {
    const own = ++turn;
    isWaiting = true;
    clearTimeout(nextTimer);
    const news = await read().then(
      (value) => ({ value, at: Date.now(), isOld: false, error: undefined }),
      (error) => ({ isOld: true, error }),
    );
    if (own !== turn || signal.aborted) return;
    isWaiting = false;
    Object.assign(reading, news);
    clearTimeout(ageTimer);
    ageTimer = setTimeout(age, OLD_AFTER_MS);
    nextTimer = setTimeout(resume, intervalMs);
    onChange();
  }

  /** A hidden tab asks nothing. */
  function resume() {
    if (document.hidden || signal.aborted) return;
    // Timers stand still while a computer sleeps.
    if (reading.at && Date.now() - reading.at > OLD_AFTER_MS) age();
    if (!isWaiting) refresh();
  }

  document.addEventListener("visibilitychange", resume, { signal });
  refresh();
  return reading;
}

/** The value, if it can be taken as true now. @template Value @param {Reading<Value>} reading */
export const current = (reading) => (reading.isOld ? undefined : reading.value);
