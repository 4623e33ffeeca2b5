package io.snowmint;

import io.snowmint.internal.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** How a {@link Mint} was doing at one moment. */
public final class Health {
  private final String text;
  private final Json json;

  Health(String text) {
    this.text = text;
    this.json = Json.parse(text);
  }

  /** Returns the namespaces that it has drawn from. */
  public List<Namespace> namespaces() {
    return json.get("namespaces").items(Namespace::new);
  }

  /** Returns the store's address, without any password. */
  public String storeAddress() {
    return json.get("store").get("address").text();
  }

  /** Returns why the store does not answer. IDs in hand are issued all the same. */
  public Optional<String> storeProblem() {
    return Optional.ofNullable(json.get("store").get("problem").textOrNull());
  }

  /** Returns how many calls it has made to the store. */
  public long storeCalls() {
    return json.get("store").get("calls").number();
  }

  /** Returns how many of those failed. */
  public long storeFailures() {
    return json.get("store").get("failures").number();
  }

  /** Returns how often each event has happened, by its code, such as {@code new-generation}. */
  public Map<String, Long> eventCounts() {
    return json.get("event_counts").numbers();
  }

  /** Returns all of it, as the server's route {@code /v1/node} does. */
  public String toJson() {
    return text;
  }

  @Override
  public String toString() {
    return text;
  }

  /** How one namespace was doing. */
  public static final class Namespace {
    private final Json json;

    private Namespace(Json json) {
      this.json = json;
    }

    /** Returns its name. */
    public String name() {
      return json.get("name").text();
    }

    /** Returns why a call would fail now. */
    public Optional<String> problem() {
      return Optional.ofNullable(json.get("problem").textOrNull());
    }

    /** Returns whether it was retired while in use. */
    public boolean isRetired() {
      return json.get("is_retired").isTrue();
    }

    /** Returns how many IDs this {@code Mint} has issued from it. */
    public long issued() {
      return json.get("issued").number();
    }

    /** Returns how many of a segment's IDs can be issued without the store. */
    public OptionalLong idsInHand() {
      Json count = json.get("ids_in_hand");
      return count.isNull() ? OptionalLong.empty() : OptionalLong.of(count.number());
    }

    /** Returns how long Snowflake IDs can be issued without the store. */
    public Optional<Duration> timeInHand() {
      return duration("time_in_hand_ms");
    }

    /** Returns how far the time in Snowflake IDs is ahead of the clock. */
    public Optional<Duration> lead() {
      return duration("lead_ms");
    }

    private Optional<Duration> duration(String key) {
      return Optional.of(json.get(key)).filter(millis -> !millis.isNull())
          .map(millis -> Duration.ofMillis(millis.number()));
    }
  }
}
