package io.snowmint;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.LongFunction;

/** An object of the native library. It is freed only when no thread can reach this. */
final class Handle {
  private static final Cleaner CLEANER = Cleaner.create();

  /** Whoever uses it must keep this handle reachable meanwhile, as {@link #use} does. */
  final long address;

  /** Takes the output of a task that made an object. */
  Handle(Object output) {
    long made = ((long[]) output)[0];
    address = made;
    CLEANER.register(this, () -> Native.free(made));
  }

  <T> T use(LongFunction<T> call) {
    try {
      return call.apply(address);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Starts a task, and returns its output. */
  Object await(LongFunction<Long> start) {
    return Tasks.await(use(start));
  }
}
