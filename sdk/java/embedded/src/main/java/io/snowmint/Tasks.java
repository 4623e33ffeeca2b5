package io.snowmint;

import io.snowmint.internal.Refusals;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Waits for native tasks in Java, so that a wait can be interrupted and pins no carrier thread. */
final class Tasks {
  /** Wake-ups end with the last {@code Mint}, so a waiter also looks by itself. */
  private static final long LONGEST_PARK_NANOS = 100_000_000;

  private static final AtomicLong NUMBERS = new AtomicLong();
  private static final Map<Long, Thread> WAITERS = new ConcurrentHashMap<>();

  private Tasks() {}

  /** Returns the task's output, and frees it. */
  static Object await(long task) {
    Long waiter = NUMBERS.incrementAndGet();
    try {
      WAITERS.put(waiter, Thread.currentThread());
      while (true) {
        Object output = Native.poll(task, waiter);
        if (output != null) {
          return output;
        }
        LockSupport.parkNanos(Tasks.class, LONGEST_PARK_NANOS);
        if (Thread.interrupted()) {
          throw Refusals.interrupted();
        }
      }
    } finally {
      WAITERS.remove(waiter);
      Native.freeTask(task);
    }
  }

  static void wake(long waiter) {
    LockSupport.unpark(WAITERS.get(waiter));
  }
}
