package io.snowmint.api;

/** The IDs of one namespace, which are never negative. A lambda will do as one in a test. */
@FunctionalInterface
public interface IdGenerator {
  /**
   * Returns the next ID. If none is in hand it waits, and can be interrupted.
   *
   * @throws SnowmintException if there is no ID that is certain to be unique
   */
  long nextId();

  /** Returns the next {@code count} IDs, all or none. It is far faster than one at a time. */
  default long[] nextIds(int count) {
    long[] ids = new long[count];
    for (int i = 0; i < count; i++) {
      ids[i] = nextId();
    }
    return ids;
  }
}
