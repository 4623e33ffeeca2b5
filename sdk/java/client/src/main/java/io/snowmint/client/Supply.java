package io.snowmint.client;

import io.snowmint.api.IdGenerator;
import io.snowmint.api.SnowmintException;
import io.snowmint.internal.Json;
import io.snowmint.internal.Refusals;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;

/**
 * The IDs of one namespace, or the texts of one scope: those in hand, and the callers who wait.
 *
 * <p>One request is out at a time, so batches arrive in order. Of a counter or a serial, a reply
 * goes only to those who were waiting when it was asked for, which keeps their order strict.
 */
final class Supply implements IdGenerator {
  private static final int MAX_IDS = 100_000;
  private static final int MAX_TEXTS = 1_000;
  private static final int MAX_BATCH = 10_000_000;
  /** A batch should last this long, and the next is asked for when half of one is left. */
  private static final double AIM_NANOS = 500e6;
  private static final int MAX_GROWTH = 8;

  private final Servers servers;
  private final Tries tries;
  /** The route, up to where its next parameter goes. */
  private final String path;

  private final ReentrantLock lock = new ReentrantLock();
  private final Held held = new Held();
  private final Deque<Waiter> waiters = new ArrayDeque<>();
  private boolean isFetching;
  private Waiter firstInRequest;
  private long lowWater;
  /** How many IDs were handed out since the last batch was asked for, and when that was. */
  private long taken;
  private long askedAt = System.nanoTime();

  private final class Waiter {
    final Condition done = lock.newCondition();
    final int count;
    /** One of these two is null. */
    final long[] ids;
    final List<String> texts;
    int filled;
    boolean isInRequest;
    SnowmintException refusal;

    Waiter(int count, boolean wantsTexts) {
      if (count < 0 || count > MAX_BATCH) {
        throw Refusals.invalid("a batch cannot have " + count + " IDs; ask for 0 to " + MAX_BATCH);
      }
      this.count = count;
      this.ids = wantsTexts ? null : new long[count];
      this.texts = wantsTexts ? new ArrayList<>() : null;
    }
  }

  Supply(Servers servers, Tries tries, String path) {
    this.servers = servers;
    this.tries = tries;
    this.path = path;
  }

  @Override
  public long nextId() {
    servers.checkOpen();
    lock.lock();
    try {
      if (waiters.isEmpty() && held.count() > 0 && held.isFresh()) {
        taken++;
        long id = held.take();
        if (held.count() < lowWater) {
          startFetching();
        }
        return id;
      }
    } finally {
      lock.unlock();
    }
    return nextIds(1)[0];
  }

  @Override
  public long[] nextIds(int count) {
    return await(new Waiter(count, false)).ids;
  }

  List<String> nextTexts(int count) {
    return await(new Waiter(count, true)).texts;
  }

  private Waiter await(Waiter waiter) {
    servers.checkOpen();
    if (waiter.count == 0) {
      return waiter;
    }
    lock.lock();
    try {
      waiters.add(waiter);
      if (!isFetching) {
        tries.forgetOldFailures();
      }
      serve(held.isFresh() || tries.isCutOff());
      if (!waiters.isEmpty() || isLow()) {
        startFetching();
      }
      for (long left = servers.timeoutNanos; waiter.filled < waiter.count; ) {
        if (waiter.refusal != null || left <= 0) {
          throw waiter.refusal != null ? Tries.copy(waiter.refusal) : tries.failure();
        }
        left = waiter.done.awaitNanos(left);
      }
      return waiter;
    } catch (InterruptedException e) {
      throw Refusals.interrupted();
    } finally {
      waiters.remove(waiter);
      lock.unlock();
    }
  }

  private void serve(boolean mayUseHeld) {
    while (mayUseHeld && held.count() > 0 && !waiters.isEmpty()) {
      Waiter first = waiters.getFirst();
      for (; first.filled < first.count && held.count() > 0; taken++) {
        first.ids[first.filled++] = held.take();
      }
      releaseIfFilled(first);
    }
  }

  private void releaseIfFilled(Waiter first) {
    if (first.filled == first.count) {
      waiters.removeFirst().done.signal();
    }
  }

  private boolean isLow() {
    return held.count() < lowWater || lowWater > 0 && !held.isFresh();
  }

  private void startFetching() {
    if (!isFetching) {
      try {
        servers.background.execute(this::fetch);
      } catch (RejectedExecutionException e) {
        throw Servers.closed();
      }
      isFetching = true;
    }
  }

  /** Asks for as long as someone waits. For IDs to keep in hand, it asks each server once. */
  private void fetch() {
    try {
      do {
        int server = tries.awaitServer(System.nanoTime() + servers.timeoutNanos);
        if (server >= 0 && isWanted()) {
          fetchFrom(server);
        }
      } while (goesOn());
    } catch (InterruptedException | SnowmintException closing) {
      underLock(() -> {
        isFetching = false;
        release(Servers.closed(), it -> true);
      });
    }
  }

  /** Those who waited may have left during the pause. */
  private boolean isWanted() {
    lock.lock();
    try {
      return !waiters.isEmpty() || isLow();
    } finally {
      lock.unlock();
    }
  }

  private boolean goesOn() {
    lock.lock();
    try {
      serve(tries.isCutOff());
      isFetching = !waiters.isEmpty() || isLow() && !tries.haveAllFailed();
      return isFetching;
    } finally {
      lock.unlock();
    }
  }

  private void fetchFrom(int server) throws InterruptedException {
    long now = System.nanoTime();
    String query = demand(now);
    try {
      Runnable delivery = tries.once(server, "GET", path + query, "", now + servers.timeoutNanos,
          reply -> read(Json.parse(reply.body()), now));
      if (delivery != null) {
        underLock(delivery);
      }
    } catch (SnowmintException refusal) {
      underLock(() -> refuse(refusal));
    }
  }

  private String demand(long now) {
    lock.lock();
    try {
      Waiter first = waiters.peekFirst();
      firstInRequest = first;
      int most = first != null && first.texts != null ? MAX_TEXTS : MAX_IDS;
      int least = first == null ? 1 : Math.min(first.count - first.filled, most);
      long count = 0;
      for (Waiter waiter : waiters) {
        waiter.isInRequest = true;
        count += waiter.count - waiter.filled;
      }
      long ahead = (long) (taken * Math.min(MAX_GROWTH, AIM_NANOS / Math.max(1, now - askedAt)));
      return "least=" + least + "&count=" + Math.max(least, Math.min(count, most))
          + "&ahead=" + Math.min(ahead, most);
    } finally {
      lock.unlock();
    }
  }

  /** Reads a reply whole, and returns what takes it in. */
  private Runnable read(Json batch, long sentAt) {
    String kind = batch.get("kind").text();
    List<String> texts = batch.get("texts").items(Json::text);
    List<Held.Run> runs = batch.get("runs").items(run -> new Held.Run(run, sentAt));
    if (texts.isEmpty() && runs.isEmpty()) {
      throw new IllegalArgumentException("the batch is empty");
    }
    return () -> {
      if (kind.equals("snowflake") || kind.equals("segment")) {
        lowWater = held.add(runs, kind.equals("snowflake")) / 2;
        taken = 0;
        askedAt = sentAt;
        serve(true);
      } else {
        serveStrictly(runs, texts);
      }
    };
  }

  private void serveStrictly(List<Held.Run> runs, List<String> texts) {
    held.add(runs, false);
    for (int index = 0; index < texts.size() || held.count() > 0; index++) {
      Waiter first = waiters.peekFirst();
      if (first == null || !first.isInRequest) {
        break;
      }
      if (first.texts != null) {
        first.texts.add(texts.get(index));
      } else {
        first.ids[first.filled] = held.take();
      }
      first.filled++;
      releaseIfFilled(first);
    }
    held.clear();
  }

  /** A refusal of a size is the first caller's alone, who may have left. Each other asks again. */
  private void refuse(SnowmintException refusal) {
    boolean isOfSize = refusal.code().equals("invalid-input") || refusal.code().equals("exhausted");
    lowWater = 0;
    release(refusal, it -> isOfSize ? it == firstInRequest : it.isInRequest);
  }

  private void release(SnowmintException refusal, Predicate<Waiter> isRefused) {
    while (!waiters.isEmpty() && isRefused.test(waiters.getFirst())) {
      waiters.getFirst().refusal = refusal;
      waiters.removeFirst().done.signal();
    }
  }

  private void underLock(Runnable work) {
    lock.lock();
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }
}
