package io.snowmint;

import io.snowmint.api.SnowmintException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * The Rust library. Call {@link Loader#load} first.
 *
 * <p>Only the two {@code next} methods wait. Whatever else needs the store returns a task, for
 * {@link Tasks#await}.
 */
final class Native {
  static final int CURSOR = 0;
  static final int END = 1;
  static final int OFFSET = 2;

  private Native() {}

  static native long open(String json);

  static native long call(long mint, String json);

  static native long ids(long generator, int count);

  static native long texts(long serials, String scope, int count);

  /** Returns a task's output, or null if {@code waiter} will be woken to ask again. */
  static native Object poll(long task, long waiter);

  static native void freeTask(long task);

  static native void free(long object);

  /** Returns the memory of the window's {@link #CURSOR}, {@link #END} or {@link #OFFSET}. */
  static native ByteBuffer window(long generator, int part);

  static native long stride(long generator);

  /** Returns an ID for a ticket that lay past the window's end, or -1 if none is in hand. */
  static native long redeem(long generator, long ticket);

  static native String encode(long codec, long id);

  static native long decode(long codec, String text);

  static native void closeAtExit(long mint, boolean isOpen);

  /** Waits for a waiter that is to be woken. It returns -1 after {@link #interruptMail}. */
  static native long nextWakeUp();

  /** Waits for a log record's level and text. It returns null after {@link #interruptMail}. */
  static native String[] nextRecord();

  static native void interruptMail();

  /** The native side makes its exceptions with this. */
  static RuntimeException failure(String code, String message, long retryAfterMillis) {
    return new SnowmintException(
        code, message, retryAfterMillis < 0 ? null : Duration.ofMillis(retryAfterMillis));
  }
}
