package io.snowmint.api;

import java.time.Instant;
import java.util.Map;

/** The parts of a Snowflake ID. */
public interface Decoded {
  /** Returns the start of its tick. */
  Instant time();

  /** Returns each field of the layout by name, such as {@code worker} and {@code sequence}. */
  Map<String, Long> fields();

  /** Returns whether it came from the fallback counter, so that its time means nothing. */
  boolean isFallback();
}
