package io.snowmint.api;

import java.util.Optional;

/** The parts of a serial number. */
public interface SerialParts {
  /** Returns its scope, if the pattern has one. */
  Optional<String> scope();

  /** Returns its period in the namespace's zone, such as {@code 2026-12-29}, if it has one. */
  Optional<String> period();

  /** Returns its number within the scope and the period. */
  long number();
}
