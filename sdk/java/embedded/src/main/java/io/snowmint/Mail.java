package io.snowmint;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.function.BooleanSupplier;

/**
 * Two daemon threads that fetch the native library's wake-ups and log records, while any
 * {@code Mint} is open. They are two, since a log's appender may be slow, or draw IDs itself.
 */
final class Mail {
  private static final Logger LOG = System.getLogger("io.snowmint");

  private static int users;

  private Mail() {}

  static synchronized void retain() {
    if (users++ == 0) {
      start("snowmint-wake", Mail::wakeOne);
      start("snowmint-log", Mail::logOne);
    }
  }

  /** Each start is matched by one interruption, which ends one thread of each pair. */
  static synchronized void release() {
    if (--users == 0) {
      Native.interruptMail();
    }
  }

  private static void start(String name, BooleanSupplier step) {
    Runnable steps = () -> {
      while (step.getAsBoolean()) {
        continue;
      }
    };
    Thread thread = new Thread(null, steps, name, 0, false);
    thread.setDaemon(true);
    thread.start();
  }

  private static boolean wakeOne() {
    long waiter = Native.nextWakeUp();
    Tasks.wake(waiter);
    return waiter >= 0;
  }

  private static boolean logOne() {
    String[] record = Native.nextRecord();
    if (record != null) {
      LOG.log(record[0].equals("WARN") ? Level.WARNING : Level.valueOf(record[0]), record[1]);
    }
    return record != null;
  }
}
