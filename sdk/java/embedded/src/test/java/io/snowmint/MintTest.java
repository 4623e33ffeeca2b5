package io.snowmint;

import static io.snowmint.Stores.codeOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.snowmint.api.Definition;
import io.snowmint.api.IdGenerator;
import io.snowmint.api.SnowmintException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the embedded library has. */
@Timeout(300)
class MintTest {
  @ParameterizedTest
  @ValueSource(strings = {"default", "orders"})
  void threadsGetRisingIdsOfTheirOwnUntilItIsClosedUnderThem(String name) throws Exception {
    Mint mint = Mint.open("memory:", Stores.patient());
    mint.create("orders", Definition.segment().withStep(100).withMaxStep(5000));
    CountDownLatch busy = new CountDownLatch(4);
    List<FutureTask<long[]>> threads = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      threads.add(start(() -> drawUntilClosed(mint.generator(name), busy)));
    }
    busy.await();
    mint.close();
    System.gc();

    LongStream all = LongStream.empty();
    for (FutureTask<long[]> thread : threads) {
      assertRising(thread.get());
      all = LongStream.concat(all, LongStream.of(thread.get()));
    }
    assertRising(all.sorted().toArray());
  }

  private static long[] drawUntilClosed(IdGenerator generator, CountDownLatch busy) {
    LongStream.Builder ids = LongStream.builder();
    assertEquals("closed", codeOf(() -> {
      for (int turn = 0; ; turn++) {
        LongStream.generate(generator::nextId).limit(5000).forEach(ids);
        LongStream.of(generator.nextIds(10)).forEach(ids);
        if (turn == 40) {
          busy.countDown();
        }
        // So that one thread cannot fill the memory while another has not begun.
        Thread.sleep(turn < 40 ? 0 : 1);
      }
    }));
    return ids.build().toArray();
  }

  private static void assertRising(long[] ids) {
    for (int i = 1; i < ids.length; i++) {
      assertTrue(ids[i - 1] < ids[i]);
    }
  }

  @Test
  void generatorOutlivesEveryReferenceToItsMint() {
    IdGenerator events = Mint.open("memory:", Stores.patient()).generator("default");
    long first = events.nextId();
    System.gc();
    assertTrue(events.nextIds(100_000)[0] > first);
  }

  @Test
  void waitingCallIsParkedInJavaAndCanBeInterrupted() throws Exception {
    String url = Stores.newDatabase("POSTGRES");
    try (Mint mint = Mint.open(url, Stores.patient());
        Connection locker = DriverManager.getConnection(url)) {
      mint.create("tickets", Definition.counter());
      IdGenerator tickets = mint.generator("tickets");
      locker.setAutoCommit(false);
      locker.createStatement().execute("LOCK snowmint_counters");
      FutureTask<String> call =
          new FutureTask<>(() -> codeOf(tickets::nextId) + " " + Thread.interrupted());
      Thread caller = new Thread(call);
      caller.start();
      // In native code it would count as running, and would pin a virtual thread's carrier.
      while (caller.getState() != Thread.State.TIMED_WAITING) {
        Thread.sleep(1);
      }
      caller.interrupt();
      assertEquals("interrupted true", call.get());
      locker.rollback();
      assertTrue(tickets.nextId() >= 1);
    }
  }

  @Test
  void settingsApplyAndTheirMistakesAreNamed() {
    Settings settings = new Settings().set("worker", "3").set("events", "worker", "7");
    try (Mint mint = Mint.open("memory:", settings)) {
      mint.create("events", Definition.snowflake());
      assertEquals(3, mint.generator("default").nextId() >> 12 & 1023);
      assertEquals(7, mint.generator("events").nextId() >> 12 & 1023);
    }
    assertEquals("invalid-input", codeOf(() -> Mint.open("memory:", settings.set("wroker", "1"))));
    for (String url : List.of("jdbc:sqlite:app.db", "jdbc:h2:mem:marlin", "postgres://db/marlin")) {
      SnowmintException refusal = assertThrows(
          SnowmintException.class, () -> Mint.open(url, new Settings().login("u", "marlin")));
      assertEquals("invalid-input", refusal.code());
      assertFalse(refusal.getMessage().contains("marlin"));
    }
  }

  @Test
  void routesAdvancesAndReportsItsHealth() {
    try (Mint mint = Mint.open("memory:")) {
      mint.create("orders", Definition.segment());
      assertEquals(List.of(), mint.advance("orders", 1000));
      IdGenerator routed = mint.routed("orders", 8, "5");
      assertEquals(1005, routed.nextId());
      assertEquals("[1013, 1021]", Arrays.toString(routed.nextIds(2)));

      Health health = mint.health();
      Health.Namespace orders = health.namespaces().get(0);
      assertEquals(List.of("memory:", "orders"), List.of(health.storeAddress(), orders.name()));
      assertTrue(orders.idsInHand().getAsLong() > 0 && health.storeCalls() > 0);
      assertTrue(orders.problem().isEmpty() && health.storeProblem().isEmpty());
    }
  }

  @Test
  void eventsReachTheApplicationsLogging() throws InterruptedException {
    BlockingQueue<LogRecord> records = new LinkedBlockingQueue<>();
    Logger logger = Logger.getLogger("io.snowmint");
    logger.setFilter(record -> !records.add(record));
    try (Mint mint = Mint.open("memory:", new Settings().set("datacenter", "1"))) {
      mint.generator("default");
      LogRecord record = records.take();
      while (!record.getMessage().contains("has no effect")) {
        record = records.take();
      }
      assertEquals(Level.WARNING, record.getLevel());
    } finally {
      logger.setFilter(null);
    }
  }

  private static <T> FutureTask<T> start(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }
}
