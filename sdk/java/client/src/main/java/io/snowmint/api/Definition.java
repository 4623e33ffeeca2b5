package io.snowmint.api;

import io.snowmint.internal.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** What a namespace issues. It is immutable, and is checked when the namespace is created. */
public final class Definition {
  private final Map<String, Object> options;

  private Definition(Map<String, Object> options) {
    this.options = options;
  }

  /** Starts one for IDs that hold their time and a worker. */
  public static Definition snowflake() {
    return new Definition(Map.of("kind", "snowflake"));
  }

  /** Starts one for dense numbers, from ranges that each node reserves ahead. */
  public static Definition segment() {
    return new Definition(Map.of("kind", "segment"));
  }

  /** Starts one for numbers that rise strictly across all nodes, at a store call each. */
  public static Definition counter() {
    return new Definition(Map.of("kind", "counter"));
  }

  /** Starts one for texts of a pattern such as <code>SO-{scope}-{yyyy}{MM}{dd}-{n:6}</code>. */
  public static Definition serial(String pattern) {
    return new Definition(Map.of("kind", "serial", "pattern", pattern));
  }

  /** Snowflake: a preset's name, or fields such as {@code time:41,worker:10,sequence:12}. */
  public Definition withLayout(String layout) {
    return with("layout", layout);
  }

  /** Snowflake: the length of a tick, in whole milliseconds. */
  public Definition withTick(Duration tick) {
    if (!tick.equals(Duration.ofMillis(tick.toMillis()))) {
      throw new SnowmintException("invalid-input", "tick " + tick + " is not whole milliseconds");
    }
    return with("tick", tick.toMillis() + "ms");
  }

  /** Snowflake: the start of tick 0. */
  public Definition withEpoch(Instant epoch) {
    return with("epoch", epoch.toString());
  }

  /** Snowflake: the first and last worker that nodes may use. */
  public Definition withWorkerRange(long first, long last) {
    return with("worker_range", first + "-" + last);
  }

  /** Snowflake: sets the highest worker aside, for IDs issued while the clock is wrong. */
  public Definition withFallback(boolean fallback) {
    return with("fallback", fallback);
  }

  /** Snowflake: never uses a worker number twice. */
  public Definition withOnce(boolean once) {
    return with("once", once);
  }

  /** Segment and counter: the first ID. */
  public Definition withStart(long start) {
    return with("start", Long.toString(start));
  }

  /** Segment and serial: the smallest range that a node reserves. */
  public Definition withStep(long step) {
    return with("step", step);
  }

  /** Segment: the largest range that a node reserves ahead of demand. */
  public Definition withMaxStep(long maxStep) {
    return with("max_step", maxStep);
  }

  /** Serial: the IANA time zone of its dates. It is UTC unless given. */
  public Definition withZone(String zone) {
    return with("zone", zone);
  }

  /** Stops at 2^53 - 1, the highest number that JavaScript holds exactly. */
  public Definition withJsSafe(boolean jsSafe) {
    return with("js_safe", jsSafe);
  }

  /** How many numbers to skip when the store may have lost writes. */
  public Definition withFailoverGap(long gap) {
    return with("failover_gap", Long.toString(gap));
  }

  /** Gives each ID a public form that starts with this. It can never be changed. */
  public Definition withPublicPrefix(String prefix) {
    return with("public", prefix);
  }

  /** Returns the body that the server's route {@code PUT /v1/namespaces/NAME} takes. */
  public String toJson() {
    return Json.write(options);
  }

  @Override
  public String toString() {
    return toJson();
  }

  private Definition with(String option, Object value) {
    Map<String, Object> more = new TreeMap<>(options);
    more.put(option, Objects.requireNonNull(value, option));
    return new Definition(more);
  }
}
