package io.snowmint.internal;

import io.snowmint.api.SnowmintException;

/** The refusals that the client and the embedded library both make themselves. */
public final class Refusals {
  private Refusals() {}

  /** For a thread that was interrupted while it waited. It stays interrupted. */
  public static SnowmintException interrupted() {
    Thread.currentThread().interrupt();
    return new SnowmintException("interrupted", "the thread was interrupted while it waited");
  }

  /** For an argument that cannot be used. */
  public static SnowmintException invalid(String message) {
    return new SnowmintException("invalid-input", message);
  }
}
