package io.snowmint.api;

import java.time.Duration;
import java.time.Instant;

/**
 * Where IDs come from: a {@code Mint} in this process, or a {@code Client} of servers.
 *
 * <p>Open one, and share it between threads. Any method may throw {@link SnowmintException}.
 */
public interface IdSource extends AutoCloseable {
  /** Returns the generator of a namespace, such as {@code default}. It is the same each time. */
  IdGenerator generator(String name);

  /** Returns the numbers of a serial namespace. */
  Serials serials(String name);

  /** Returns what converts the IDs of a namespace that has a public prefix. */
  PublicIds publicIds(String name);

  /**
   * Creates a namespace, and returns whether it is new.
   *
   * <p>Every process can call it at its start: it does nothing if the namespace exists with the
   * same definition, and refuses if the definition differs.
   */
  boolean create(String name, Definition definition);

  /** Reads a namespace's status from the store. */
  Status status(String name);

  /** Splits a Snowflake ID into its time and fields. */
  Decoded decode(String name, long id);

  /** Splits a serial number into its scope, period and number. */
  SerialParts decodeSerial(String name, String text);

  /**
   * Returns the lowest and highest Snowflake ID of a period.
   *
   * @param to the period's end, which is not included
   * @param slack how far to widen it at both ends, for clock skew and lead
   */
  Bounds bounds(String name, Instant from, Instant to, Duration slack);

  /** Ends every generator. It is safe while other threads draw, which get {@code closed}. */
  @Override
  void close();
}
