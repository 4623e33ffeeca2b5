package io.snowmint.spring;

import io.snowmint.api.SnowmintException;

/** What the starter throws when it is set up wrongly. */
final class Refusal {
  private Refusal() {}

  static SnowmintException of(String message) {
    return new SnowmintException("invalid-input", message);
  }

  /** Returns the same refusal, saying what it was for. */
  static SnowmintException about(String subject, SnowmintException refusal) {
    SnowmintException named = new SnowmintException(
        refusal.code(), subject + ": " + refusal.getMessage(), refusal.retryAfter().orElse(null));
    named.setStackTrace(refusal.getStackTrace());
    return named;
  }
}
