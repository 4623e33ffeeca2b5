package io.snowmint.api;

import java.util.List;

/** The numbers of one serial namespace, such as {@code SO-shop42-20261229-000001}. */
public interface Serials {
  /** Returns the next number of a pattern that has no scope. */
  default String next() {
    return next("");
  }

  /** Returns a scope's next number. A scope needs no creating. */
  default String next(String scope) {
    return batch(scope, 1).get(0);
  }

  /** Returns a scope's next {@code count} numbers. The scope is empty if there is none. */
  List<String> batch(String scope, int count);
}
