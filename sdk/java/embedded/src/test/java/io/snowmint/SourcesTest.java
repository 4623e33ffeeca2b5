package io.snowmint;

import static io.snowmint.Stores.codeOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.snowmint.api.Bounds;
import io.snowmint.api.Decoded;
import io.snowmint.api.Definition;
import io.snowmint.api.IdGenerator;
import io.snowmint.api.IdSource;
import io.snowmint.api.PublicIds;
import io.snowmint.client.Client;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Scanner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a {@code Mint} on each store and a {@code Client} all offer. */
class SourcesTest {
  @TempDir Path folder;
  private Process server;

  @AfterEach
  void stopServer() throws InterruptedException {
    if (server != null) {
      server.destroyForcibly().waitFor();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "sqlite", "POSTGRES", "MARIADB", "remote", "client"})
  void everyCallWorks(String kind) throws Exception {
    IdSource source = open(kind);
    checkSegment(source);
    checkSnowflake(source);
    checkOthers(source);

    assertEquals("unknown-namespace", codeOf(() -> source.generator("absent").nextId()));
    assertEquals("conflict", codeOf(() -> source.create("default", Definition.segment())));
    assertEquals("invalid-input", codeOf(() -> source.generator("orders").nextIds(-1)));
    assertEquals("invalid-input", codeOf(() -> source.generator("orders").nextIds(1 << 30)));
    assertEquals("invalid-input", codeOf(() -> source.generator("a\"\n\\").nextId()));
    assertEquals("invalid-input", codeOf(() -> source.decode("default", -1)));
    IdGenerator orders = source.generator("orders");
    source.close();
    source.close();
    assertEquals("closed", codeOf(orders::nextId));
  }

  private static void checkSegment(IdSource source) {
    long start = 1L << 60;
    Definition segment = Definition.segment().withStart(start).withStep(10).withMaxStep(1000);
    assertTrue(source.create("orders", segment.withFailoverGap(9999).withPublicPrefix("ord")));
    assertFalse(source.create("orders", segment));
    assertEquals(Long.MAX_VALUE - start + 1, source.status("orders").idsLeft().getAsLong());
    assertEquals("segment", source.status("orders").kind());
    assertEquals(start, source.generator("orders").nextId());
    assertArrayEquals(new long[] {start + 1, start + 2}, source.generator("orders").nextIds(2));

    PublicIds codec = source.publicIds("orders");
    assertEquals(start, codec.decode(codec.encode(start)));
    assertEquals("invalid-input", codeOf(() -> codec.decode("ord_😀")));
  }

  private static void checkSnowflake(IdSource source) {
    source.create("events", Definition.snowflake().withLayout("time:39,sequence:8,worker:16")
        .withTick(Duration.ofMillis(10)).withEpoch(Instant.parse("2025-01-01T00:00:00Z"))
        .withWorkerRange(7, 7));
    IdGenerator events = source.generator("events");
    long id = 0;
    for (int i = 0; i < 1000; i++) {
      long next = events.nextId();
      assertTrue(next > id && next % 65_536 == 7, id + " then " + next);
      id = next;
    }
    Decoded parts = source.decode("events", id);
    assertEquals(7, parts.fields().get("worker"));
    assertEquals(0, Duration.between(parts.time(), Instant.now()).toHours());
    Bounds tick = source.bounds("events", parts.time(), parts.time().plusMillis(10), Duration.ZERO);
    assertEquals(List.of(id >> 24 << 24, id | 0xffffff), List.of(tick.lowest(), tick.highest()));
  }

  private static void checkOthers(IdSource source) {
    source.create("tickets", Definition.counter().withJsSafe(true));
    IdGenerator tickets = source.generator("tickets");
    assertEquals(List.of(1L, 2L), List.of(tickets.nextId(), tickets.nextId()));

    source.create("bills", Definition.serial("发票😀{scope}-{n:3}"));
    assertEquals("发票😀a-001", source.serials("bills").next("a"));
    assertEquals(List.of("发票😀a-002", "发票😀a-003"), source.serials("bills").batch("a", 2));
    assertEquals(Optional.of("a"), source.decodeSerial("bills", "发票😀a-003").scope());
  }

  private IdSource open(String kind) throws Exception {
    String file = "sqlite://" + folder.resolve("ids.db");
    switch (kind) {
      case "memory":
        return Mint.open("memory:", Stores.patient());
      case "sqlite":
        return Mint.open(file, Stores.patient());
      case "remote":
        return Mint.open(serve(file), Stores.patient());
      case "client":
        return Client.builder(serve(file)).timeout(Duration.ofMinutes(1)).build();
      default:
        String url = Stores.newDatabase(kind).replace("user=root", "");
        return Mint.open(url, Stores.patient().login("root", null));
    }
  }

  private String serve(String store) throws Exception {
    String command = Stores.given("SNOWMINT");
    server = new ProcessBuilder(command, "serve", "--store", store, "--listen", "127.0.0.1:0",
        "--max-wait", "1m", "--store-timeout", "30s")
        .redirectError(ProcessBuilder.Redirect.DISCARD).start();
    return new Scanner(server.getInputStream()).nextLine().replace("listening on ", "");
  }
}
