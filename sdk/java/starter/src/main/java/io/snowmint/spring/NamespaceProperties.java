package io.snowmint.spring;

import io.snowmint.api.Definition;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * One entry of {@code snowmint.namespaces}. The options are those of {@code snowmint create}.
 *
 * @param kind What it issues. It never changes.
 * @param layout Snowflake: a preset's name, or fields such as time:41,worker:10,sequence:12.
 * @param tick Snowflake: the length of a tick.
 * @param epoch Snowflake: the start of tick 0, as a date in UTC, a time with an offset or Unix
 *     milliseconds.
 * @param workerRange Snowflake: the first and last worker that nodes may use, as in 512-1023.
 * @param fallback Snowflake: whether to set a worker aside, for IDs issued while the clock is
 *     wrong.
 * @param once Snowflake: whether never to use a worker number twice.
 * @param start Segment and counter: the first ID.
 * @param step Segment and serial: the smallest range that a node reserves.
 * @param maxStep Segment: the largest range that a node reserves ahead of demand.
 * @param pattern Serial: the pattern of its texts.
 * @param zone Serial: the IANA time zone of its dates.
 * @param jsSafe Whether to stop at the highest number that JavaScript holds exactly.
 * @param failoverGap How many numbers to skip when the store may have lost writes.
 * @param publicPrefix Prefix of its public IDs. It never changes.
 * @param settings Node settings for this namespace, which come before those for all.
 */
record NamespaceProperties(
    Kind kind,
    String layout,
    Duration tick,
    String epoch,
    String workerRange,
    Boolean fallback,
    Boolean once,
    Long start,
    Long step,
    Long maxStep,
    String pattern,
    String zone,
    Boolean jsSafe,
    Long failoverGap,
    String publicPrefix,
    @DefaultValue Map<String, String> settings) {

  private static final Pattern RANGE = Pattern.compile("(\\d{1,18}) *- *(\\d{1,18})");

  enum Kind {
    SNOWFLAKE, SEGMENT, COUNTER, SERIAL
  }

  /** Returns nothing for an entry with only settings, whose namespace is created elsewhere. */
  Optional<Definition> definition() {
    if (Stream.of(kind, layout, tick, epoch, workerRange, fallback, once, start, step, maxStep,
        pattern, zone, jsSafe, failoverGap, publicPrefix).allMatch(Objects::isNull)) {
      return Optional.empty();
    }
    Definition made = ofKind();
    made = with(made, layout, Definition::withLayout);
    made = with(made, tick, Definition::withTick);
    made = with(made, epoch, (it, text) -> it.withEpoch(instant(text)));
    made = with(made, workerRange, NamespaceProperties::withWorkers);
    made = with(made, fallback, Definition::withFallback);
    made = with(made, once, Definition::withOnce);
    made = with(made, start, Definition::withStart);
    made = with(made, step, Definition::withStep);
    made = with(made, maxStep, Definition::withMaxStep);
    made = with(made, zone, Definition::withZone);
    made = with(made, jsSafe, Definition::withJsSafe);
    made = with(made, failoverGap, Definition::withFailoverGap);
    return Optional.of(with(made, publicPrefix, Definition::withPublicPrefix));
  }

  private Definition ofKind() {
    if ((kind == Kind.SERIAL) == (pattern == null)) {
      throw Refusal.of("`kind: serial` and `pattern` go together; give both or neither");
    }
    return switch (Objects.requireNonNullElse(kind, Kind.SNOWFLAKE)) {
      case SEGMENT -> Definition.segment();
      case COUNTER -> Definition.counter();
      case SERIAL -> Definition.serial(pattern);
      default -> Definition.snowflake();
    };
  }

  private static <T> Definition with(
      Definition definition, T value, BiFunction<Definition, T, Definition> option) {
    return value == null ? definition : option.apply(definition, value);
  }

  private static Definition withWorkers(Definition definition, String text) {
    Matcher range = RANGE.matcher(text.strip());
    if (!range.matches()) {
      throw Refusal.of("worker-range \"" + text + "\" is no range; write it like 512-1023");
    }
    return definition.withWorkerRange(
        Long.parseLong(range.group(1)), Long.parseLong(range.group(2)));
  }

  /** Spring's own conversion would take Unix seconds for milliseconds, and refuse a date. */
  private static Instant instant(String text) {
    if (text.matches("0|\\d{12,14}")) {
      return Instant.ofEpochMilli(Long.parseLong(text));
    }
    try {
      return OffsetDateTime.parse(text.contains("T") ? text : text + "T00:00Z").toInstant();
    } catch (DateTimeParseException e) {
      throw Refusal.of("epoch \"" + text + "\" is no time; write it like 2026-01-01, "
          + "2026-01-01T00:00:00+08:00 or 1767225600000");
    }
  }
}
