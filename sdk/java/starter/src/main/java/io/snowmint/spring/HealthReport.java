package io.snowmint.spring;

import io.snowmint.Health;
import io.snowmint.Mint;
import io.snowmint.api.IdSource;
import io.snowmint.api.SnowmintException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What the health indicator says, for either version of Boot. */
record HealthReport(boolean isUp, Map<String, Object> details) {
  private static final String READY = "ready";

  String status() {
    return isUp ? "UP" : "DOWN";
  }

  static HealthReport of(Keys keys, SnowmintProperties properties) {
    IdSource source = keys.source();
    if (source instanceof Mint mint) {
      return of(mint.health());
    }
    // One that it uses, since its token may allow no other.
    String name = Stream.concat(keys.namespaces(), properties.namespaces().keySet().stream())
        .findFirst().orElse("default");
    try {
      source.status(name);
      return new HealthReport(true, Map.of());
    } catch (SnowmintException e) {
      return new HealthReport(e.code().equals("forbidden"), Map.of("problem", e.getMessage()));
    }
  }

  /** As a server's {@code /readyz}: up while any namespace issues, even in a store outage. */
  private static HealthReport of(Health health) {
    Map<String, String> namespaces = new TreeMap<>();
    health.namespaces().stream().filter(it -> !it.isRetired())
        .forEach(it -> namespaces.put(it.name(), it.problem().orElse(READY)));
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("store", health.storeAddress());
    health.storeProblem().ifPresent(problem -> details.put("problem", problem));
    details.put("namespaces", namespaces);
    return new HealthReport(namespaces.isEmpty() || namespaces.containsValue(READY), details);
  }
}
