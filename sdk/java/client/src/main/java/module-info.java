/** The interfaces that every source of IDs has, and the client of Snowmint's servers. */
@SuppressWarnings("module") // The embedded library is built after this.
module io.snowmint.client {
  requires java.net.http;

  exports io.snowmint.api;
  exports io.snowmint.client;
  exports io.snowmint.internal to io.snowmint;
}
