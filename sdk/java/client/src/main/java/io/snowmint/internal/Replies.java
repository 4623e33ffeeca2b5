package io.snowmint.internal;

import io.snowmint.api.Bounds;
import io.snowmint.api.Decoded;
import io.snowmint.api.SerialParts;
import io.snowmint.api.Status;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Reads the JSON that the server and the native library both give. */
public final class Replies {
  private Replies() {}

  /** Reads a Snowflake ID's parts. */
  public static Decoded decoded(String reply) {
    return new DecodedReply(reply);
  }

  /** Reads a serial number's parts. */
  public static SerialParts serialParts(String reply) {
    return new SerialReply(reply);
  }

  /** Reads a period's bounds. */
  public static Bounds bounds(String reply) {
    return new BoundsReply(reply);
  }

  /** Reads a namespace's status. */
  public static Status status(String reply) {
    return new StatusReply(reply);
  }

  private abstract static class Reply {
    final Json json;
    private final String text;

    Reply(String text) {
      this.json = Json.parse(text);
      this.text = text;
    }

    @Override
    public String toString() {
      return text;
    }
  }

  private static final class DecodedReply extends Reply implements Decoded {
    DecodedReply(String text) {
      super(text);
    }

    @Override
    public Instant time() {
      return Instant.ofEpochMilli(json.get("unix_ms").number());
    }

    @Override
    public Map<String, Long> fields() {
      return json.get("fields").numbers();
    }

    @Override
    public boolean isFallback() {
      return json.get("fallback").isTrue();
    }
  }

  private static final class SerialReply extends Reply implements SerialParts {
    SerialReply(String text) {
      super(text);
    }

    @Override
    public Optional<String> scope() {
      return Optional.ofNullable(json.get("scope").textOrNull());
    }

    @Override
    public Optional<String> period() {
      return Optional.ofNullable(json.get("period").textOrNull());
    }

    @Override
    public long number() {
      return json.get("number").number();
    }
  }

  private static final class BoundsReply extends Reply implements Bounds {
    BoundsReply(String text) {
      super(text);
    }

    @Override
    public long lowest() {
      return json.get("lowest").number();
    }

    @Override
    public long highest() {
      return json.get("highest").number();
    }
  }

  private static final class StatusReply extends Reply implements Status {
    StatusReply(String text) {
      super(text);
    }

    @Override
    public String kind() {
      return json.get("namespace").get("definition").get("kind").text();
    }

    @Override
    public boolean isRetired() {
      return json.get("namespace").get("is_retired").isTrue();
    }

    @Override
    public OptionalLong idsLeft() {
      Json left = json.get("ids_left");
      if (left.isNull()) {
        return OptionalLong.empty();
      }
      // An unused counter from 0 has one more than a long holds.
      long count = Long.parseUnsignedLong(left.text());
      return OptionalLong.of(count < 0 ? Long.MAX_VALUE : count);
    }

    @Override
    public String toJson() {
      return toString();
    }
  }
}
