package io.snowmint.bench;

import cn.hutool.core.lang.Snowflake;
import io.snowmint.Mint;
import io.snowmint.api.Definition;
import io.snowmint.api.IdSource;
import io.snowmint.client.Client;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import me.ahoo.cosid.segment.IdSegmentDistributor;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Millions of IDs a second from one shared generator. Each contender has a JVM of its own. */
@State(Scope.Benchmark)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(value = 1, jvmArgsAppend = "-Xmx256m")
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
public class NextId {
  private static final Instant EPOCH = Instant.now().minus(Duration.ofDays(1));
  /** So many IDs a tick that the layout's cap is not what is measured. */
  private static final Definition WIDE = Definition.snowflake()
      .withLayout("time:37,worker:2,sequence:24")
      .withEpoch(Instant.ofEpochMilli(EPOCH.toEpochMilli()));

  @Param({
      "AtomicLong", "segment", "wide", "standard", "client",
      "cosid-chain", "cosid-wide", "cosid-standard", "hutool"
  })
  public String contender;

  private LongSupplier generator;
  private Path folder;
  private IdSource source;
  private Process server;

  /** Snowmint is on SQLite, with its default settings. The client needs {@code SNOWMINT}. */
  @Setup
  public void open() throws IOException {
    folder = Files.createTempDirectory("snowmint-bench");
    String store = "sqlite://" + folder.resolve("ids.db");
    generator = switch (contender) {
      case "AtomicLong" -> new AtomicLong()::getAndIncrement;
      case "segment" -> ours(Mint.open(store), Definition.segment());
      case "wide" -> ours(Mint.open(store), WIDE);
      case "standard" -> ours(Mint.open(store), Definition.snowflake());
      case "client" -> ours(Client.builder(serve(store)).build(), Definition.segment());
      case "cosid-chain" -> new SegmentChainId(new InMemory())::generate;
      case "cosid-wide" -> new MillisecondSnowflakeId(EPOCH.toEpochMilli(), 37, 2, 24, 1)::generate;
      case "cosid-standard" -> new MillisecondSnowflakeId(1)::generate;
      case "hutool" -> new Snowflake(1, 1)::nextId;
      default -> throw new IllegalArgumentException(contender);
    };
  }

  @Benchmark
  public long next() {
    return generator.getAsLong();
  }

  /** Stops what {@link #open} started. */
  @TearDown
  public void close() throws IOException, InterruptedException {
    if (source != null) {
      source.close();
    }
    if (server != null) {
      server.destroyForcibly().waitFor();
    }
    try (Stream<Path> files = Files.list(folder)) {
      files.forEach(file -> file.toFile().delete());
    }
    Files.delete(folder);
  }

  /** CosId's ranges come from memory, which can only help it. */
  private static final class InMemory implements IdSegmentDistributor {
    private final AtomicLong highest = new AtomicLong();

    @Override
    public String getNamespace() {
      return "bench";
    }

    @Override
    public String getName() {
      return "bench";
    }

    @Override
    public long getStep() {
      return 100_000_000;
    }

    @Override
    public long nextMaxId(long step) {
      return highest.addAndGet(step);
    }
  }

  private LongSupplier ours(IdSource opened, Definition definition) {
    source = opened;
    source.create("bench", definition);
    return source.generator("bench")::nextId;
  }

  private String serve(String store) throws IOException {
    String command = System.getenv("SNOWMINT");
    server = new ProcessBuilder(command, "serve", "--store", store, "--listen", "127.0.0.1:0")
        .redirectError(ProcessBuilder.Redirect.DISCARD).start();
    return new Scanner(server.getInputStream()).nextLine().replace("listening on ", "");
  }
}
