import assert from "node:assert/strict";
import { test } from "node:test";

import { wholeNumber } from "../../console/numbers.js";
import { Rates, reserveOf } from "../../console/rates.js";

/** A heartbeat of a node that has issued so many of `orders`. */
const beat = (id, seen_ms, issued, more) => ({
  id,
  seen_ms,
  is_live: true,
  is_complete: true,
  namespaces: [{ name: "orders", issued: issued?.toString() ?? null }],
  ...more,
});

function ratesAfter(...replies) {
  const rates = new Rates();
  for (const nodes of replies) rates.add({ now_ms: Math.max(0, ...nodes.map(({ seen_ms }) => seen_ms)), nodes });
  return rates;
}

const UNKNOWN = { perSecond: undefined, isPartial: true };

export function testFigures() {
  test("numbers are read as people write them, exactly or not at all", () => {
    for (const text of ["1000000", "1,000,000", "1_000_000", "1 000 000", "1e6", "1E+6", "0.1e7"]) {
      assert.equal(wholeNumber(text), 1_000_000n, text);
    }
    assert.equal(wholeNumber("9.007199254740993e15"), 9_007_199_254_740_993n);
    for (const text of ["", "1.000", "1,5", "10,00", "1,000 000", "1.25e1", "-1", "0x10", "1e-3", "1e9999", "１"]) {
      assert.equal(wholeNumber(text), undefined, text);
    }
  });

  test("the fleet's rate is the sum of each node's, over its own heartbeats", () => {
    const huge = 2n ** 60n;
    const later = [beat("a", 2000, 200), beat("b", 4500, huge + 4n)];
    const rates = ratesAfter([beat("a", 0, 0), beat("b", 500, huge)], later, later);
    assert.deepEqual(rates.rate("orders"), { perSecond: 101, isPartial: false });
    assert.deepEqual(rates.rate(), { perSecond: 101, isPartial: false });
    assert.deepEqual(rates.rate("idle"), { perSecond: 0, isPartial: false });
  });

  test("a share that is not known never counts as 0", () => {
    const [first, second] = [beat("a", 8000, 0), beat("a", 10_000, 200)];
    const atLeast = { perSecond: 100, isPartial: true };
    assert.deepEqual(ratesAfter([first]).rate("orders"), UNKNOWN, "one heartbeat");
    assert.deepEqual(ratesAfter([first], [beat("a", 600_000, 200)]).rate("orders"), UNKNOWN, "a long pause");
    assert.deepEqual(ratesAfter([first], [{ ...second, is_live: false }]).rate("orders"), UNKNOWN, "all silent");
    assert.deepEqual(ratesAfter([first], [{ ...second, is_complete: false }]).rate("other"), UNKNOWN, "left out");
    assert.deepEqual(ratesAfter([first], [second, beat("b", 10_000, 5)]).rate("orders"), atLeast, "a new node");
    const late = ratesAfter([first, beat("b", 0, 0)], [second, beat("b", 2000, 900)]);
    assert.deepEqual(late.rate("orders"), atLeast, "a node that has missed its heartbeats");
    const old = ratesAfter([first, beat("b", 8000)], [second, beat("b", 10_000)]);
    assert.deepEqual(old.rate("orders"), atLeast, "a node that reports no count");
  });

  test("a reserve of time is the least of any node, and one of IDs is the sum", () => {
    assert.deepEqual(reserveOf([{ time_in_hand_ms: 9000 }, { time_in_hand_ms: 400 }]), { timeMs: 400 });
    assert.deepEqual(reserveOf([{ ids_in_hand: "7" }, { ids_in_hand: "5" }]), { ids: 12 });
    assert.deepEqual(reserveOf([{ ids_in_hand: null, time_in_hand_ms: null }]), {});
  });
}
