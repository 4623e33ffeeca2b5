package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.micrometer.core.instrument.MeterRegistry;
import io.snowmint.api.Definition;
import io.snowmint.api.IdSource;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The application behind a real web server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WebTest {
  private static final long ID = (1L << 60) + 1;
  private static final ConditionFactory PATIENTLY =
      Awaitility.await().atMost(Duration.ofMinutes(2));

  private final HttpClient http = HttpClient.newHttpClient();
  private ConfigurableApplicationContext shop;
  private String server;
  private String text;

  @BeforeAll
  void start() {
    shop = new SpringApplicationBuilder(Shop.class).run("--snowmint.store=memory:",
        "--server.address=127.0.0.1", "--server.port=0", "--logging.level.io.snowmint=info",
        "--management.endpoint.health.show-details=always",
        "--management.endpoints.web.exposure.include=health,metrics");
    server = "http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port");
    text = shop.getBean(IdSource.class).publicIds("orders").encode(ID);
  }

  @AfterAll
  void stop() {
    shop.close();
  }

  @Test
  void idsAreWrittenAsTextAndReadBack() {
    String json = get("/orders/" + text).body();
    assertThat(json).isEqualTo(
        "{\"id\":\"%s\",\"customer\":\"%d\",\"related\":[\"%s\"]}", text, ID, text);
    assertThat(post(json).body()).isEqualTo("%d %d [%d]", ID, ID, ID);
    assertThat(post("{\"customer\":7,\"related\":[null]}").body()).isEqualTo("0 7 [null]");
  }

  @Test
  void parametersAndFormsTakePublicIds() {
    assertThat(get("/orders?id=" + text + "," + text).body()).isEqualTo("[%d, %d] null", ID, ID);
    assertThat(get("/orders?id=" + text + "&id=" + text + "&after=" + text).body())
        .isEqualTo("[%d, %d] %d", ID, ID, ID);
    assertThat(get("/search?id=" + text).body()).isEqualTo("%d", ID);
  }

  @ParameterizedTest
  @ValueSource(strings = {"123", "ord_5k3v0c8w1r7m2x9b4n6t0q8hjd", "ord_", "x"})
  void anyOtherTextIsTheSendersMistake(String bad) {
    assertThat(List.of(get("/orders/" + bad), get("/orders?id=" + text + "&id=" + bad),
        get("/orders?id=" + text + "&after=" + bad), get("/search?id=" + bad),
        post("{\"id\":\"" + bad + "\"}"), post("{\"related\":[\"" + bad + "\"]}")))
        .map(HttpResponse::statusCode).containsOnly(400);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"id\":123}", "{\"customer\":1152921504606847000}",
      "{\"customer\":1.5}", "{\"customer\":\"-1\"}", "{\"customer\":\"9999999999999999999\"}",
      "{\"customer\":{}}", "{\"related\":\"x\"}"})
  void roundedOrMisshapenIdsAreRefused(String json) {
    assertThat(post(json).statusCode()).isEqualTo(400);
  }

  @Test
  void healthNamesTheNamespaces() {
    assertThat(get("/actuator/health/snowmint").body())
        .contains("\"status\":\"UP\"", "\"orders\":\"ready\"", "\"tickets\":\"ready\"");
  }

  @Test
  void metricsCountWhatIsIssued() {
    shop.getBean(IdSource.class).generator("orders").nextIds(25);
    PATIENTLY.untilAsserted(() ->
        assertThat(get("/actuator/metrics/snowmint.ids.issued?tag=name:orders").body())
            .contains("\"value\":25.0"));
    MeterRegistry meters = shop.getBean(MeterRegistry.class);
    assertThat(meters.get("snowmint.store.up").gauge().value()).isOne();
    assertThat(meters.get("snowmint.time.in.hand").tag("name", "orders").gauge().value())
        .isPositive();
    assertThat(meters.get("snowmint.events").tag("kind", "gap-too-small").functionCounter().count())
        .isZero();
  }

  @Test
  void theLibrarysWarningsReachLogback() {
    List<ILoggingEvent> events = new CopyOnWriteArrayList<>();
    ListAppender<ILoggingEvent> appender = new ListAppender<>();
    appender.list = events;
    appender.start();
    ((Logger) LoggerFactory.getLogger("io.snowmint")).addAppender(appender);
    IdSource ids = shop.getBean(IdSource.class);
    ids.create("brief", Definition.snowflake().withLayout("time:33,worker:10,sequence:12")
        .withEpoch(Instant.now().truncatedTo(ChronoUnit.DAYS)));
    ids.generator("brief").nextId();
    PATIENTLY.untilAsserted(() -> assertThat(events).map(Object::toString)
        .anyMatch(line -> line.startsWith("[WARN]") && line.contains("brief")));
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void requestsInFlightGetIdsDuringGracefulShutdown() throws Exception {
    final IdSource ids = shop.getBean(IdSource.class);
    Orders orders = shop.getBean(Orders.class);
    final var slow = http.sendAsync(request("/slow").build(), HttpResponse.BodyHandlers.ofString());
    orders.hasSlowRequest.await();
    Thread closing = new Thread(shop::close);
    closing.start();
    PATIENTLY.until(() -> refusesConnections(URI.create(server)));
    orders.mayAnswer.countDown();

    assertThat(slow.get().body()).isEqualTo("5000");
    closing.join();
    assertThatThrownBy(() -> ids.generator("tickets").nextId()).asString().contains("[closed]");
  }

  private static boolean refusesConnections(URI server) {
    try {
      new Socket(server.getHost(), server.getPort()).close();
      return false;
    } catch (IOException e) {
      return true;
    }
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(server + path));
  }

  private HttpResponse<String> get(String path) {
    return send(request(path));
  }

  private HttpResponse<String> post(String json) {
    return send(request("/orders").header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(json)));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }
}
