package io.snowmint.client;

import io.snowmint.api.SnowmintException;
import io.snowmint.internal.Json;
import io.snowmint.internal.Refusals;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Chooses the server for each try of one kind of request, and remembers how the last ones went. */
final class Tries {
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final Duration MEMORY = Duration.ofSeconds(1);
  private static final String UNREACHABLE = "unreachable";

  private final Servers servers;
  /** For each server, when it may be asked again. */
  private final long[] notBefore;
  /** For each server, whether it has failed since the last reply of any. */
  private final boolean[] hasFailed;
  /** Whether the last failure only asked to slow down. */
  private boolean isRateLimited;
  private long failedAt;
  private SnowmintException lastFailure;

  Tries(Servers servers) {
    this.servers = servers;
    this.notBefore = new long[servers.urls.size()];
    this.hasFailed = new boolean[notBefore.length];
    Arrays.fill(notBefore, System.nanoTime());
  }

  /** Tries until there is a reply or a final refusal, or the client's timeout is up. */
  <T> T untilDeadline(
      String method, String path, String body, Function<HttpResponse<String>, T> read) {
    long deadline = System.nanoTime() + servers.timeoutNanos;
    try {
      for (int server; (server = awaitServer(deadline)) >= 0; ) {
        T reply = once(server, method, path, body, deadline, read);
        if (reply != null) {
          return reply;
        }
      }
    } catch (InterruptedException e) {
      throw Refusals.interrupted();
    }
    throw failure();
  }

  /** Waits until a server may be asked, and returns it; or at the deadline, -1. */
  int awaitServer(long deadline) throws InterruptedException {
    while (true) {
      servers.checkOpen();
      long now = System.nanoTime();
      long wait = deadline - now;
      if (wait <= 0) {
        return -1;
      }
      synchronized (this) {
        int server = nextServer(now);
        if (notBefore[server] - now <= 0) {
          return server;
        }
        wait = Math.min(wait, notBefore[server] - now);
      }
      TimeUnit.NANOSECONDS.sleep(wait);
    }
  }

  /** The first in good standing from the preferred one on, or else whichever is free soonest. */
  private int nextServer(long now) {
    int preferred = servers.preferred;
    int best = preferred;
    for (int step = 0; step < notBefore.length; step++) {
      int server = (preferred + step) % notBefore.length;
      if (!hasFailed[server] && notBefore[server] - now <= 0) {
        return server;
      }
      best = notBefore[server] - notBefore[best] < 0 ? server : best;
    }
    return best;
  }

  /** Returns what {@code read} makes of the reply, or null if another try may succeed. */
  <T> T once(int server, String method, String path, String body, long deadline,
      Function<HttpResponse<String>, T> read) throws InterruptedException {
    // A frozen server is left soon. Once all have been tried, each has time to say what is wrong.
    long limit = servers.timeoutNanos / 5 * (haveAllFailed() ? 3 : 1);
    limit = Math.max(1, Math.min(limit, deadline - System.nanoTime()));
    String url = servers.urls.get(server);
    try {
      HttpResponse<String> reply = servers.send(method, url + path, body, limit);
      int status = reply.statusCode();
      if (status / 100 == 2) {
        T value = read.apply(reply);
        noteAnswer(server);
        return value;
      }
      SnowmintException refusal = refusalIn(reply, url);
      if (status / 100 == 4 && status != 408 && status != 429
          && !refusal.code().equals(UNREACHABLE)) {
        noteAnswer(server);
        throw refusal;
      }
      noteFailure(server, refusal);
    } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
      noteFailure(server, new SnowmintException(UNREACHABLE, url + " failed: " + e.getMessage()));
    }
    return null;
  }

  /** Forgets failures that are over a second old, since a server may be back by now. */
  synchronized void forgetOldFailures() {
    if (System.nanoTime() - failedAt > MEMORY.toNanos()) {
      Arrays.fill(hasFailed, false);
    }
  }

  synchronized boolean haveAllFailed() {
    for (boolean it : hasFailed) {
      if (!it) {
        return false;
      }
    }
    return true;
  }

  /** Whether no server can give IDs. */
  synchronized boolean isCutOff() {
    return haveAllFailed() && !isRateLimited;
  }

  /** Why a caller whose time is up got nothing. */
  synchronized SnowmintException failure() {
    return lastFailure != null ? copy(lastFailure) : new SnowmintException(UNREACHABLE,
        "no server answered within " + servers.timeoutNanos / 1_000_000 + " ms: " + servers.urls);
  }

  /** The same refusal, with the calling thread's stack. */
  static SnowmintException copy(SnowmintException it) {
    return new SnowmintException(it.code(), it.getMessage(), it.retryAfter().orElse(null));
  }

  private synchronized void noteAnswer(int server) {
    servers.preferred = server;
    Arrays.fill(hasFailed, false);
    isRateLimited = false;
    lastFailure = null;
  }

  private synchronized void noteFailure(int server, SnowmintException failure) {
    failedAt = System.nanoTime();
    notBefore[server] = failedAt + failure.retryAfter().orElse(PAUSE).toNanos();
    hasFailed[server] = true;
    // A server's own word says more than another's silence.
    if (!failure.code().equals(UNREACHABLE) || lastFailure == null
        || lastFailure.code().equals(UNREACHABLE)) {
      lastFailure = failure;
    }
    isRateLimited = failure.code().equals("rate-limited");
  }

  private static SnowmintException refusalIn(HttpResponse<String> reply, String url) {
    Duration retryAfter = reply.headers().firstValue("Retry-After")
        .filter(seconds -> seconds.matches("[1-9][0-9]{0,4}"))
        .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
        .orElse(null);
    try {
      Json json = Json.parse(reply.body());
      return new SnowmintException(json.get("code").text(), json.get("detail").text(), retryAfter);
    } catch (IllegalArgumentException notSnowmint) {
      return new SnowmintException(
          UNREACHABLE, url + " answered HTTP " + reply.statusCode(), retryAfter);
    }
  }
}
