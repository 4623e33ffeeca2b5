package io.snowmint;

import io.snowmint.internal.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * How a {@link Mint} behaves. The keys and values are those of the {@code snowmint} command, and
 * are checked when it opens. What is not set keeps its default.
 *
 * <pre>{@code
 * new Settings().set("max-wait", "2s").set("events", "worker-count", "4")
 * }</pre>
 */
public final class Settings {
  private final Map<String, String> all = new HashMap<>();
  private final Map<String, Map<String, String>> namespaces = new HashMap<>();
  private String user;
  private String password;

  /** Starts with every setting at its default. */
  public Settings() {}

  /** Sets one setting for all namespaces. */
  public Settings set(String key, String value) {
    all.put(Objects.requireNonNull(key), Objects.requireNonNull(value));
    return this;
  }

  /** Sets one for a single namespace, where it comes before what is set for all. */
  public Settings set(String namespace, String key, String value) {
    namespaces.computeIfAbsent(Objects.requireNonNull(namespace), it -> new HashMap<>())
        .put(Objects.requireNonNull(key), Objects.requireNonNull(value));
    return this;
  }

  /** Sets the account for a {@code jdbc:} URL. Either may be null. */
  public Settings login(String user, String password) {
    this.user = user;
    this.password = password;
    return this;
  }

  String toJson(String url) {
    Map<String, Object> json =
        new HashMap<>(Map.of("url", url, "settings", all, "namespaces", namespaces));
    json.put("user", user);
    json.put("password", password);
    return Json.write(json);
  }
}
