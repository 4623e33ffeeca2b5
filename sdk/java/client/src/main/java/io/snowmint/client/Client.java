package io.snowmint.client;

import io.snowmint.api.Bounds;
import io.snowmint.api.Decoded;
import io.snowmint.api.Definition;
import io.snowmint.api.IdGenerator;
import io.snowmint.api.IdSource;
import io.snowmint.api.PublicIds;
import io.snowmint.api.SerialParts;
import io.snowmint.api.Serials;
import io.snowmint.api.Status;
import io.snowmint.internal.Json;
import io.snowmint.internal.Refusals;
import io.snowmint.internal.Replies;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;

/**
 * Gets IDs from Snowmint servers, in batches that follow demand. It never keeps the JVM alive.
 *
 * <pre>{@code
 * Client client = Client.builder("https://ids-1:7669", "https://ids-2:7669").token(token).build();
 * long id = client.generator("orders").nextId();
 * }</pre>
 */
public final class Client implements IdSource {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._:-]{0,127}");

  private final Servers servers;
  private final Map<String, Supply> generators = new ConcurrentHashMap<>();
  private final Map<String, Scopes> serials = new ConcurrentHashMap<>();

  private Client(Servers servers) {
    this.servers = servers;
  }

  /** Starts a client of servers that share one store. The first is used until it fails. */
  public static Builder builder(String... urls) {
    return new Builder(List.of(urls));
  }

  @Override
  public IdGenerator generator(String name) {
    return generators.computeIfAbsent(
        name, it -> new Supply(servers, new Tries(servers), path("batches", it) + "?"));
  }

  @Override
  public Serials serials(String name) {
    return serials.computeIfAbsent(name, it -> new Scopes(servers, path("batches", it)));
  }

  @Override
  public PublicIds publicIds(String name) {
    String path = path("public", name);
    return new PublicIds() {
      @Override
      public String encode(long id) {
        return get(path + "/encode/" + id, reply -> Json.parse(reply).get("public_id").text());
      }

      @Override
      public long decode(String text) {
        // In a body, since proxies tidy the `/` and `..` of a path.
        String body = "{\"public_ids\":[" + Json.write(Objects.requireNonNull(text)) + "]}";
        return new Tries(servers).untilDeadline("POST", path + "/decode", body,
            reply -> Json.parse(reply.body()).get("ids").items(Json::number).get(0));
      }
    };
  }

  @Override
  public boolean create(String name, Definition definition) {
    return new Tries(servers).untilDeadline(
        "PUT", path("namespaces", name), definition.toJson(), reply -> reply.statusCode() == 201);
  }

  @Override
  public Status status(String name) {
    return get(path("namespaces", name), Replies::status);
  }

  @Override
  public Decoded decode(String name, long id) {
    return get(path("decode", name) + "/" + id, Replies::decoded);
  }

  @Override
  public SerialParts decodeSerial(String name, String text) {
    return get(path("serials", name) + "/decode?text=" + encoded(text), Replies::serialParts);
  }

  @Override
  public Bounds bounds(String name, Instant from, Instant to, Duration slack) {
    String query = "?from=" + encoded(from.toString()) + "&to=" + encoded(to.toString());
    return get(path("bounds", name) + query + "&slack=" + slack.toMillis() + "ms", Replies::bounds);
  }

  @Override
  public void close() {
    servers.close();
  }

  private <T> T get(String path, Function<String, T> read) {
    return new Tries(servers).untilDeadline("GET", path, "", reply -> read.apply(reply.body()));
  }

  private static String path(String route, String name) {
    if (!NAME.matcher(name).matches()) {
      throw Refusals.invalid(
          Json.write(name) + " is no namespace's name, which is 1 to 128 letters, digits and ._:-");
    }
    return "/v1/" + route + "/" + name;
  }

  static String encoded(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }

  /** A client's options. */
  public static final class Builder {
    private final List<String> urls;
    private String token;
    private Duration timeout = Duration.ofSeconds(10);
    private SSLContext sslContext;

    private Builder(List<String> urls) {
      this.urls = urls;
    }

    /** Sets the token's secret, for servers that have tokens. */
    public Builder token(String token) {
      this.token = token;
      return this;
    }

    /** Sets how long a call may wait, over all its tries. The default is 10 seconds. */
    public Builder timeout(Duration timeout) {
      this.timeout = Objects.requireNonNull(timeout);
      return this;
    }

    /** Sets whom to trust for TLS, in place of the JVM's default. */
    public Builder sslContext(SSLContext sslContext) {
      this.sslContext = sslContext;
      return this;
    }

    /** Makes the client. It contacts no server yet. */
    public Client build() {
      return new Client(new Servers(urls, token, timeout, sslContext));
    }
  }
}
