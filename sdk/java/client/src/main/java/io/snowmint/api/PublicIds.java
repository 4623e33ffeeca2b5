package io.snowmint.api;

/** Converts between a namespace's IDs and their form for URLs, which hides time and volume. */
public interface PublicIds {
  /** Returns a text such as {@code ord_5k3v0c8w1r7m2x9b4n6t0q8hjd}. */
  String encode(long id);

  /**
   * Returns the ID behind a text.
   *
   * @throws SnowmintException {@code invalid-input} for a typo, a guess or another namespace's text
   */
  long decode(String text);
}
