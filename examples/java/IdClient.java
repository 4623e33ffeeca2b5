import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.StringJoiner;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A Snowmint client in one file, for Java 17 with no dependencies. Copy it into your project.
 *
 * <pre>{@code
 * var servers = List.of("https://ids-a:7669", "https://ids-b:7669");
 * var ids = new IdClient(servers, "orders", secret, 1000);
 * long orderId = ids.nextId();
 * }</pre>
 *
 * <p>It keeps one batch ahead, so a call rarely waits, and it moves to the next server when one
 * fails. IDs are unique, but an ID's time is that of its batch, and batches from different servers
 * are not in order. For a counter's strict order, ask the server for each ID instead.
 */
public final class IdClient {
  /** Just over the server's max-wait. */
  private static final Duration TIMEOUT = Duration.ofSeconds(6);

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<HttpRequest> requests;
  private volatile int preferred;
  private long[] inHand = {};
  private int used;
  private FutureTask<long[]> ahead;

  /** The IDs of one namespace, to be shared between threads. The token may be null. */
  public IdClient(List<String> servers, String namespace, String token, int batch) {
    String name = URLEncoder.encode(namespace, StandardCharsets.UTF_8);
    String path = "/v1/ids/" + name + "?count=" + batch;
    requests =
        servers.stream().map(url -> request(url.replaceAll("/$", "") + path, token)).toList();
  }

  /**
   * Returns the next ID.
   *
   * @throws IOException if none is in hand and no server gives any
   */
  public synchronized long nextId() throws IOException, InterruptedException {
    if (used == inHand.length) {
      inHand = takeBatch();
      used = 0;
      ahead = fetchInBackground();
    }
    return inHand[used++];
  }

  private long[] takeBatch() throws IOException, InterruptedException {
    FutureTask<long[]> fetch = ahead == null ? fetchInBackground() : ahead;
    final boolean isOld = fetch == ahead && fetch.isDone();
    ahead = null;
    try {
      return fetch.get();
    } catch (ExecutionException failure) {
      // A fetch that failed a while ago says nothing about the servers now.
      if (isOld) {
        return takeBatch();
      }
      throw new IOException(failure.getCause().getMessage(), failure.getCause());
    }
  }

  private FutureTask<long[]> fetchInBackground() {
    var fetch = new FutureTask<>(this::fetch);
    var thread = new Thread(fetch, "id-client");
    thread.setDaemon(true);
    thread.start();
    return fetch;
  }

  /** Tries each server twice. Retrying is safe: the IDs of a lost reply are never used. */
  private long[] fetch() throws IOException, InterruptedException {
    Map<URI, String> problems = new LinkedHashMap<>();
    for (int tries = 0; tries < 2 * requests.size(); tries++) {
      HttpRequest request = requests.get(preferred);
      var pending = http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
      try {
        // A request's own time-out would not cover its body.
        HttpResponse<String> reply = pending.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        int status = reply.statusCode();
        if (status == 200 && reply.body().endsWith("\n")) {
          return reply.body().lines().mapToLong(Long::parseLong).toArray();
        }
        problems.put(request.uri(), status + " " + reply.body());
        if (status >= 400 && status < 500 && status != 408 && status != 429) {
          break; // Every server would say the same.
        }
      } catch (ExecutionException | TimeoutException | NumberFormatException failure) {
        pending.cancel(true);
        problems.put(request.uri(), failure.toString());
      }
      preferred = (preferred + 1) % requests.size();
    }
    throw new IOException(problems.toString());
  }

  private static HttpRequest request(String url, String token) {
    // POST, which no cache answers.
    var request = HttpRequest.newBuilder(URI.create(url)).POST(HttpRequest.BodyPublishers.noBody());
    if (token != null) {
      request.header("Authorization", "Bearer " + token.strip());
    }
    return request.header("Accept", "text/plain").build();
  }

  /** Prints as many IDs as each line of the input asks for. */
  public static void main(String[] args) throws InterruptedException {
    if (args.length < 2) {
      System.err.println("usage: echo COUNT | [ID_TOKEN=SECRET] java IdClient.java NAME URL...");
      System.exit(2);
    }
    List<String> servers = Arrays.asList(args).subList(1, args.length);
    var ids = new IdClient(servers, args[0], System.getenv("ID_TOKEN"), 1000);
    var input = new Scanner(System.in, StandardCharsets.UTF_8);
    while (input.hasNextInt()) {
      var line = new StringJoiner(" ");
      try {
        for (int left = input.nextInt(); left > 0; left--) {
          line.add(Long.toString(ids.nextId()));
        }
        System.out.println(line);
      } catch (IOException error) {
        System.out.println("error: " + error.getMessage());
      }
    }
  }
}
