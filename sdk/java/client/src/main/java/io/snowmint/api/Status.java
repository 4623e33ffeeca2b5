package io.snowmint.api;

import java.util.OptionalLong;

/** A namespace, as the store has it. */
public interface Status {
  /** Returns {@code snowflake}, {@code segment}, {@code counter} or {@code serial}. */
  String kind();

  /** Returns whether it issues no more. */
  boolean isRetired();

  /** Returns how many IDs of a segment or a counter no node has reserved. */
  OptionalLong idsLeft();

  /** Returns all of it, as the server's route {@code /v1/namespaces/NAME} does. */
  String toJson();
}
