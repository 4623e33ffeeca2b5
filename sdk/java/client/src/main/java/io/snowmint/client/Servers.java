package io.snowmint.client;

import io.snowmint.api.SnowmintException;
import io.snowmint.internal.Refusals;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;

/** A client's servers, and the way to send one of them a request. */
final class Servers {
  final List<String> urls;
  final long timeoutNanos;
  /** Runs the requests for batches. */
  final ExecutorService background = Executors.newCachedThreadPool(Servers::daemon);
  /** The server that answered last. IDs rise only while one server gives them. */
  volatile int preferred;

  private final HttpClient http;
  private final String token;
  private volatile boolean isClosed;

  Servers(List<String> urls, String token, Duration timeout, SSLContext sslContext) {
    if (urls.isEmpty() || timeout.isNegative() || timeout.isZero()) {
      throw Refusals.invalid("a client needs a server's URL, and a timeout above zero");
    }
    this.token = token == null ? "" : token.strip();
    if (!this.token.matches("[ -~]*")) {
      throw Refusals.invalid("the token holds a character that is not ASCII; copy it again");
    }
    this.urls = urls.stream().map(Servers::checked).collect(Collectors.toList());
    this.timeoutNanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 4);
    HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    this.http = (sslContext == null ? builder : builder.sslContext(sslContext)).build();
  }

  /** Sends one request. The limit also covers the reply's body, which HttpClient's own does not. */
  HttpResponse<String> send(String method, String url, String body, long limitNanos)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url));
    if (!body.isEmpty()) {
      request.method(method, HttpRequest.BodyPublishers.ofString(body));
      request.header("Content-Type", "application/json");
    }
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    request.timeout(Duration.ofNanos(limitNanos));
    Future<HttpResponse<String>> reply =
        http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    try {
      return reply.get(limitNanos, TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause().toString(), e);
    } catch (TimeoutException e) {
      throw new IOException("no reply in " + limitNanos / 1_000_000 + " ms", e);
    } finally {
      reply.cancel(true);
    }
  }

  void checkOpen() {
    if (isClosed) {
      throw closed();
    }
  }

  static SnowmintException closed() {
    return new SnowmintException("closed", "this Client is closed; build another");
  }

  void close() {
    isClosed = true;
    background.shutdownNow();
  }

  /** No error repeats the URL, which may hold a secret. */
  private static String checked(String url) {
    String form = "a server's URL is http://HOST:PORT or https://HOST:PORT, and holds no token";
    try {
      URI uri = new URI(url.strip());
      if (!String.valueOf(uri.getScheme()).matches("(?i)https?") || uri.getHost() == null
          || uri.getUserInfo() != null || uri.getQuery() != null || uri.getFragment() != null) {
        throw Refusals.invalid(form);
      }
      return uri.toString().replaceAll("/+$", "");
    } catch (URISyntaxException e) {
      throw Refusals.invalid(form);
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "snowmint-client");
    thread.setDaemon(true);
    return thread;
  }
}
