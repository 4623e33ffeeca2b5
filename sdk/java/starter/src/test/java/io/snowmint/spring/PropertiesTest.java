package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.snowmint.Mint;
import io.snowmint.Settings;
import io.snowmint.api.Definition;
import io.snowmint.api.IdSource;
import io.snowmint.api.SnowmintException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;

class PropertiesTest {
  @Test
  void everyOptionReachesTheStore() throws IOException {
    Apps.withYaml("""
        snowmint.namespaces:
          Big_Events:
            layout: time:40,worker:10,sequence:12
            tick: 10ms
            epoch: 2020-01-01
            worker-range: 512-1023
            fallback: true
            public-prefix: big
          jobs: {layout: containers, once: true, epoch: 1600000000000}
          "[shop.tickets:EU]":
            {kind: segment, start: 70, step: 10, maxStep: 20, js-safe: true, failover-gap: 99}
          turns: {kind: counter}
          slips: {kind: serial, pattern: "S-{yyyy}-{n:6}", zone: Asia/Tokyo, step: 5}
        """).run(context -> {
          IdSource ids = context.getBean(IdSource.class);
          // `create` refuses another definition, and returns false for the same.
          Map.of(
              "Big_Events", Definition.snowflake().withLayout("time:40,worker:10,sequence:12")
                  .withTick(Duration.ofMillis(10)).withEpoch(Instant.parse("2020-01-01T00:00:00Z"))
                  .withWorkerRange(512, 1023).withFallback(true).withPublicPrefix("big"),
              "jobs", Definition.snowflake().withLayout("containers").withOnce(true)
                  .withEpoch(Instant.ofEpochSecond(1_600_000_000)),
              "shop.tickets:EU", Definition.segment().withStart(70).withStep(10).withMaxStep(20)
                  .withJsSafe(true).withFailoverGap(99),
              "turns", Definition.counter(),
              "slips", Definition.serial("S-{yyyy}-{n:6}").withZone("Asia/Tokyo").withStep(5))
              .forEach((name, same) -> assertThat(ids.create(name, same)).as(name).isFalse());
        });
  }

  @Test
  void namespacesThatLookAlikeStayApartInBrackets() {
    Apps.inMemory("snowmint.namespaces[a_b].kind=counter", "snowmint.namespaces[a_b].start=5",
        "snowmint.namespaces[A-B].kind=counter").run(context -> {
          assertThat(context.getBean(IdSource.class).generator("a_b").nextId()).isEqualTo(5);
          assertThat(context.getBean(IdSource.class).generator("A-B").nextId()).isEqualTo(1);
        });
  }

  @Test
  void settingsApplyToAllOrToOneNamespace() {
    Apps.inMemory("snowmint.settings.worker=7", "snowmint.settings.maxWait=2s",
        "snowmint.namespaces.own.kind=snowflake", "snowmint.namespaces.own.settings.worker=9")
        .run(context -> {
          assertThat(worker(context.getBean(IdSource.class), "default")).isEqualTo(7);
          assertThat(worker(context.getBean(IdSource.class), "own")).isEqualTo(9);
        });
  }

  @Test
  void variablesAreRead() {
    Apps.withVariables(Map.of("SNOWMINT_STORE", "memory:", "SNOWMINT_PORT", "tcp://10.0.0.1:7669",
        "SNOWMINT_SETTINGS_MAX_WAIT", "2s", "SNOWMINT_NAMESPACES_OWN_WORKER_RANGE", "8-9"))
        .run(context ->
            assertThat(worker(context.getBean(IdSource.class), "own")).isBetween(8L, 9L));
    Apps.assertRefused(Apps.withVariables(Map.of("SNOWMINT_NAMESPACES_OWN_KNID", "segment")),
        "SNOWMINT_NAMESPACES_OWN_KNID");
  }

  @ParameterizedTest
  @CsvSource(delimiter = '|', textBlock = """
      pasword=hunter2                            | snowmint.pasword is not a property
      max-lead=1m                                | settings.KEY
      client.tokn=hunter2                        | client.token
      settings.max-laed=1m                       | max-laed
      settings.max-lead=soon                     | max-lead
      namespaces.a.settings.max-skew=1m          | belongs to the whole node
      namespaces.a.knid=segment                  | choose among kind
      namespaces.shop.orders.kind=segment        | "[shop.orders]"
      namespaces.a=                              | choose among kind
      namespaces.ab.start=1 namespaces.A_b.step=2 | mix up
      namespaces.a.step=5                        | snowmint.namespaces[a]
      namespaces.a.kind=serial                   | pattern
      namespaces.a.epoch=1600000000              | 1767225600000
      namespaces.a.worker-range=512              | 512-1023
      namespaces.default.kind=segment            | snowmint.namespaces[default]
      client.urls=http://127.0.0.1:1             | remove one
      """)
  void mistakesAreRefusedWithTheirRepair(String properties, String words) {
    Stream<String> named = Stream.of(properties.split(" ")).map(it -> "snowmint." + it);
    Apps.assertRefused(Apps.inMemory(named.toArray(String[]::new)), words);
  }

  @Test
  void colonsAreNotDroppedFromNames() throws IOException {
    Apps.assertRefused(
        Apps.withYaml("snowmint.namespaces: {'shop:eu': {kind: segment}}"), "\"[shop:eu]\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"store=", "client.urls=", "client.token=hunter2", "password=hunter2"})
  void halfNamedStoresDoNotFallBackOnTheDatabase(String property) {
    Apps.assertRefused(Apps.with("snowmint." + property), "remove it to use");
  }

  @Test
  void hintsNameEverySettingAndLayout() throws IOException {
    String metadata =
        new ClassPathResource("META-INF/additional-spring-configuration-metadata.json")
            .getContentAsString(StandardCharsets.UTF_8);
    Function<String, List<String>> hints =
        name -> JsonPath.read(metadata, "$.hints[?(@.name == '" + name + "')].values[*].value");
    assertThat(choicesIn(() -> Mint.open("memory:", new Settings().set("x", "1")), "among"))
        .hasSameElementsAs(hints.apply("snowmint.settings.keys"));
    try (Mint mint = Mint.open("memory:")) {
      assertThat(choicesIn(() -> mint.create("a", Definition.snowflake().withLayout("x")), "of"))
          .hasSameElementsAs(hints.apply("snowmint.namespaces.*.layout"));
    }
  }

  private static List<String> choicesIn(Runnable mistake, String after) {
    String message = Assertions.assertThrows(SnowmintException.class, mistake::run).getMessage();
    return List.of(message.replaceFirst(".* " + after + " ", "").split(", "));
  }

  private static long worker(IdSource ids, String name) {
    return ids.decode(name, ids.generator(name).nextId()).fields().get("worker");
  }
}
