package io.snowmint.api;

import java.time.Duration;
import java.util.Optional;

/** A refusal, with a message for people and a stable code for programs. */
public final class SnowmintException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String code;
  private final Duration retryAfter;

  /** Makes one that does not say when to try again. */
  public SnowmintException(String code, String message) {
    this(code, message, null);
  }

  /** Makes one. {@code retryAfter} may be null. */
  public SnowmintException(String code, String message, Duration retryAfter) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }

  /** Returns the code, such as {@code unknown-namespace} or {@code store-unavailable}. */
  public String code() {
    return code;
  }

  /** Returns how long to wait before trying again, if that is known. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }

  @Override
  public String toString() {
    return super.toString() + " [" + code + "]";
  }
}
