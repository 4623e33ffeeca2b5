package io.snowmint.client;

import io.snowmint.internal.Json;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The IDs that a generator has in hand, in the order in which they came. */
final class Held {
  private static final long MAX_AGE_NANOS = 1_000_000_000;

  private final Deque<Run> runs = new ArrayDeque<>();
  private long count;
  /** Snowflake IDs hold their time. */
  private boolean ages;

  /** The IDs {@code next}, {@code next + step} and so on. */
  static final class Run {
    private long next;
    private long left;
    private final long step;
    private final long askedAt;

    Run(Json json, long askedAt) {
      this.next = json.get("first").number();
      this.left = json.get("count").number();
      this.step = json.get("step").number();
      this.askedAt = askedAt;
      if (left < 1 || step < 1) {
        throw new IllegalArgumentException("a run is empty");
      }
    }
  }

  long count() {
    return count;
  }

  /** Adds a batch, which takes the place of whatever is too old. Returns its size. */
  long add(List<Run> batch, boolean ages) {
    if (!isFresh()) {
      clear();
    }
    long size = batch.stream().mapToLong(run -> run.left).sum();
    runs.addAll(batch);
    count += size;
    this.ages = ages;
    return size;
  }

  /** Whether the next ID is young enough. Old ones are kept only while there is nothing better. */
  boolean isFresh() {
    if (!ages || count == 0) {
      return true;
    }
    long now = System.nanoTime();
    if (now - runs.getLast().askedAt > MAX_AGE_NANOS) {
      return false;
    }
    while (now - runs.getFirst().askedAt > MAX_AGE_NANOS) {
      count -= runs.removeFirst().left;
    }
    return true;
  }

  long take() {
    Run run = runs.getFirst();
    final long id = run.next;
    run.next += run.step;
    count--;
    if (--run.left == 0) {
      runs.removeFirst();
    }
    return id;
  }

  void clear() {
    runs.clear();
    count = 0;
  }
}
