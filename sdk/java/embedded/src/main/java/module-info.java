/** Snowmint's Rust library, inside the JVM. */
module io.snowmint {
  requires transitive io.snowmint.client;

  exports io.snowmint;
}
