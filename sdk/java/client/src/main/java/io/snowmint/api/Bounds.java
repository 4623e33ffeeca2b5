package io.snowmint.api;

/** The Snowflake IDs of a period. Both ends are included, as in SQL's {@code BETWEEN}. */
public interface Bounds {
  /** Returns the lowest ID. */
  long lowest();

  /** Returns the highest ID. */
  long highest();
}
