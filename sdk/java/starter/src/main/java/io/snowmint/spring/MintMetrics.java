package io.snowmint.spring;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.snowmint.Health;
import io.snowmint.Mint;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

/** The embedded library's meters. In Prometheus they have the names of a server's. */
final class MintMetrics
    implements MeterBinder, ApplicationListener<ContextRefreshedEvent>, AutoCloseable {
  private static final long SNAPSHOT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long SEARCH_SECONDS = 5;
  /** The events that bear on uniqueness. A counter that first appears at 1 fires no alert. */
  private static final List<String> ALARMS =
      List.of("new-generation", "lineage-changed", "store-went-back", "gap-too-small", "slot-lost");

  private final Keys keys;
  private final List<Meters> bound = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService searcher = Executors.newSingleThreadScheduledExecutor(
      task -> {
        Thread thread = new Thread(task, "snowmint-metrics");
        thread.setDaemon(true);
        return thread;
      });
  private volatile Snapshot latest;

  MintMetrics(Keys keys) {
    this.keys = keys;
  }

  /** A namespace's meters appear once it is used, so they are looked for from time to time. */
  @Override
  public void bindTo(MeterRegistry registry) {
    if (keys.source() instanceof Mint mint) {
      Meters meters = new Meters(mint, registry, ConcurrentHashMap.newKeySet());
      addForStore(meters);
      addNew(meters);
      bound.add(meters);
      searcher.scheduleWithFixedDelay(
          () -> addNew(meters), SEARCH_SECONDS, SEARCH_SECONDS, TimeUnit.SECONDS);
    }
  }

  /** By now the keys' namespaces are in use. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    bound.forEach(this::addNew);
  }

  @Override
  public void close() {
    searcher.shutdownNow();
  }

  private void addForStore(Meters meters) {
    gauge(meters, "store.up", null, Tags.empty(),
        it -> it.health().storeProblem().isEmpty() ? 1 : 0);
    counter(meters, "store.calls", Tags.empty(), it -> it.health().storeCalls());
    counter(meters, "store.failures", Tags.empty(), it -> it.health().storeFailures());
  }

  private void addNew(Meters meters) {
    Health health = meters.mint().health();
    Stream.concat(ALARMS.stream(), health.eventCounts().keySet().stream())
        .filter(kind -> meters.known().add("event " + kind))
        .forEach(kind -> counter(meters, "events", Tags.of("kind", kind),
            it -> it.health().eventCounts().getOrDefault(kind, 0L)));
    health.namespaces().stream().filter(it -> meters.known().add(it.name()))
        .forEach(it -> addForNamespace(meters, it));
  }

  private void addForNamespace(Meters meters, Health.Namespace first) {
    String name = first.name();
    Tags tags = Tags.of("name", name);
    counter(meters, "ids.issued", tags, of(name, Health.Namespace::issued));
    gauge(meters, "namespace.ready", null, tags, of(name, it -> it.problem().isEmpty() ? 1 : 0));
    gauge(meters, "ids.in.hand", null, tags,
        of(name, it -> it.idsInHand().stream().asDoubleStream().findAny().orElse(Double.NaN)));
    gauge(meters, "time.in.hand", "seconds", tags, of(name, it -> seconds(it.timeInHand())));
    gauge(meters, "lead", "seconds", tags, of(name, it -> seconds(it.lead())));
  }

  private void gauge(
      Meters meters, String name, String unit, Tags tags, ToDoubleFunction<Snapshot> read) {
    Gauge.builder("snowmint." + name, meters.mint(), mint -> read.applyAsDouble(snapshot(mint)))
        .baseUnit(unit).tags(tags).register(meters.registry());
  }

  private void counter(Meters meters, String name, Tags tags, ToDoubleFunction<Snapshot> read) {
    FunctionCounter
        .builder("snowmint." + name, meters.mint(), mint -> read.applyAsDouble(snapshot(mint)))
        .tags(tags).register(meters.registry());
  }

  /** One serves all the meters of a scrape. */
  private Snapshot snapshot(Mint mint) {
    Snapshot snapshot = latest;
    if (snapshot == null || System.nanoTime() - snapshot.nanos() > SNAPSHOT_NANOS) {
      Health health = mint.health();
      snapshot = new Snapshot(System.nanoTime(), health, health.namespaces().stream()
          .collect(Collectors.toMap(Health.Namespace::name, it -> it)));
      latest = snapshot;
    }
    return snapshot;
  }

  private static ToDoubleFunction<Snapshot> of(
      String name, ToDoubleFunction<Health.Namespace> read) {
    return it -> it.namespaces().containsKey(name)
        ? read.applyAsDouble(it.namespaces().get(name)) : Double.NaN;
  }

  private static double seconds(Optional<Duration> time) {
    return time.map(it -> it.toMillis() / 1000.0).orElse(Double.NaN);
  }

  private record Meters(Mint mint, MeterRegistry registry, Set<String> known) {}

  private record Snapshot(long nanos, Health health, Map<String, Health.Namespace> namespaces) {}
}
