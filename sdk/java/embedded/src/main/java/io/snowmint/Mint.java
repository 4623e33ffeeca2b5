package io.snowmint;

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
import io.snowmint.internal.Replies;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Makes IDs in this process, from ranges that a store has confirmed as its own.
 *
 * <pre>{@code
 * try (Mint mint = Mint.open("postgres://ids@db/ids")) {
 *   long id = mint.generator("default").nextId();
 * }
 * }</pre>
 *
 * <p>One that is still open when the JVM exits is closed then, after all shutdown hooks.
 */
public final class Mint implements IdSource {
  private final Handle mint;
  private final AtomicBoolean isClosed = new AtomicBoolean();
  private final Map<String, IdGenerator> generators = new ConcurrentHashMap<>();
  private final Map<String, Serials> serials = new ConcurrentHashMap<>();
  private final Map<String, PublicIds> codecs = new ConcurrentHashMap<>();

  private Mint(Handle mint) {
    this.mint = mint;
    Native.closeAtExit(mint.address, true);
  }

  /**
   * Opens a store, and creates it if it is new. All who share a namespace must share its store.
   *
   * @param url {@code sqlite://PATH}, {@code postgres://…}, {@code mysql://…}, {@code zk://…}, a
   *     {@code jdbc:} URL, {@code https://TOKEN@HOSTS} for Snowmint servers, or {@code memory:} for
   *     tests
   */
  public static Mint open(String url) {
    return open(url, new Settings());
  }

  /** Opens a store with settings of your own. */
  public static Mint open(String url, Settings settings) {
    String json = settings.toJson(url);
    Loader.load();
    Mail.retain();
    try {
      return new Mint(new Handle(Tasks.await(Native.open(json))));
    } catch (RuntimeException e) {
      Mail.release();
      throw e;
    }
  }

  /** The first call waits, for up to {@code start-timeout}, until the store has confirmed IDs. */
  @Override
  public IdGenerator generator(String name) {
    return cached(generators, "generator", name, WindowGenerator::new);
  }

  /**
   * Returns a generator whose IDs fall only in chosen shards, which it takes in turn.
   *
   * @param shards how many there are; an ID's shard is {@code id % shards}
   * @param into the chosen ones, counted from 0, such as {@code 1,4-5}
   */
  public IdGenerator routed(String name, long shards, String into) {
    Handle routed =
        new Handle(call("routed", Map.of("name", name, "shards", shards, "into", into)));
    return new IdGenerator() {
      @Override
      public long nextId() {
        return nextIds(1)[0];
      }

      @Override
      public long[] nextIds(int count) {
        return (long[]) routed.await(it -> Native.ids(it, count));
      }
    };
  }

  @Override
  public Serials serials(String name) {
    return cached(serials, "serials", name, numbers -> (scope, count) -> List.of(
        (String[]) numbers.await(it -> Native.texts(it, Objects.requireNonNull(scope), count))));
  }

  /** Only the first call asks the store. */
  @Override
  public PublicIds publicIds(String name) {
    return cached(codecs, "codec", name, codec -> new PublicIds() {
      @Override
      public String encode(long id) {
        return codec.use(it -> Native.encode(it, id));
      }

      @Override
      public long decode(String text) {
        return codec.use(it -> Native.decode(it, Objects.requireNonNull(text)));
      }
    });
  }

  @Override
  public boolean create(String name, Definition definition) {
    String json = "{\"create\":{\"name\":" + Json.write(Objects.requireNonNull(name))
        + ",\"options\":" + definition.toJson() + "}}";
    return mint.await(it -> Native.call(it, json)).equals("true");
  }

  /**
   * Makes every later ID of a namespace higher than {@code past}, as when rows exist already.
   *
   * @return the live nodes that have not confirmed it, and may still issue what they hold
   */
  public List<String> advance(String name, long past) {
    String reply = (String) call("advance", Map.of("name", name, "past", Long.toString(past)));
    return Json.parse(reply).get("lagging_nodes").items(Json::text);
  }

  @Override
  public Status status(String name) {
    return Replies.status((String) call("status", Map.of("name", name)));
  }

  @Override
  public Decoded decode(String name, long id) {
    return Replies.decoded((String) call("decode", Map.of("name", name, "id", Long.toString(id))));
  }

  @Override
  public SerialParts decodeSerial(String name, String text) {
    return Replies.serialParts((String) call("decode_serial", Map.of("name", name, "text", text)));
  }

  @Override
  public Bounds bounds(String name, Instant from, Instant to, Duration slack) {
    return Replies.bounds((String) call("bounds", Map.of("name", name,
        "from_ms", from.toEpochMilli(), "to_ms", to.toEpochMilli(), "slack_ms", slack.toMillis())));
  }

  /** Returns how this process is doing, without asking the store. */
  public Health health() {
    return new Health((String) call("snapshot", Map.of()));
  }

  /** Also releases the workers, so that others can take them at once. It takes at most 8 s. */
  @Override
  public void close() {
    if (isClosed.getAndSet(true)) {
      return;
    }
    // An interrupted thread is just the one that is likely to be closing.
    boolean wasInterrupted = Thread.interrupted();
    try {
      call("close", Map.of());
    } finally {
      Native.closeAtExit(mint.address, false);
      Mail.release();
      if (wasInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Not {@code computeIfAbsent}, which would wait for the store under a monitor. */
  private <T> T cached(Map<String, T> cache, String call, String name, Function<Handle, T> wrap) {
    if (!cache.containsKey(name)) {
      cache.putIfAbsent(name, wrap.apply(new Handle(call(call, Map.of("name", name)))));
    }
    return cache.get(name);
  }

  private Object call(String call, Map<String, Object> arguments) {
    return mint.await(it -> Native.call(it, Json.write(Map.of(call, arguments))));
  }
}
