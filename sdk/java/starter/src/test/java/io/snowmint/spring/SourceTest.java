package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.snowmint.Mint;
import io.snowmint.api.IdGenerator;
import io.snowmint.api.IdSource;
import io.snowmint.client.Client;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.context.ApplicationContext;

class SourceTest {
  @Test
  void theApplicationsOwnSourceIsUsedAndGetsTheNamespaces() {
    Mint own = Mint.open("memory:");
    Apps.with("snowmint.namespaces.turns.kind=counter").withBean(IdSource.class, () -> own)
        .run(context -> {
          assertThat(context).getBean(IdSource.class).isSameAs(own);
          assertThat(own.generator("turns").nextId()).isOne();
        });
  }

  @Test
  void slicesThatNeedNoIdReachNoStore() {
    Apps.with("snowmint.store=nowhere:")
        .withConfiguration(AutoConfigurations.of(SliceConfiguration.class))
        .run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void healthIsDownWhenNoNamespaceIssues() {
    Apps.inMemory("snowmint.namespaces.last.kind=segment", "snowmint.namespaces.last.js-safe=true",
        "snowmint.namespaces.last.start=" + ((1L << 53) - 1)).run(context -> {
          IdGenerator last = context.getBean(IdSource.class).generator("last");
          last.nextId();
          assertThatThrownBy(last::nextId).asString().contains("[exhausted]");
          assertThat(health(context).status()).isEqualTo("DOWN");
          context.getBean(IdSource.class).generator("default");
          assertThat(health(context).status()).isEqualTo("UP");
        });
    Apps.inMemory("management.health.snowmint.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean("snowmintHealthIndicator"));
  }

  @Test
  void serversGiveClientThatSendsItsToken() throws IOException {
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", call -> {
      requests.add(call.getRequestMethod() + " " + call.getRequestURI() + " "
          + call.getRequestHeaders().getFirst("Authorization"));
      boolean isPut = call.getRequestMethod().equals("PUT");
      call.sendResponseHeaders(isPut ? 201 : 401, 0);
      String body = isPut ? "{}" : "{\"code\":\"unauthenticated\",\"detail\":\"no\"}";
      call.getResponseBody().write(body.getBytes(StandardCharsets.UTF_8));
      call.close();
    });
    server.start();
    String urls = "snowmint.client.urls[0]=http://127.0.0.1:" + server.getAddress().getPort();
    try {
      Apps.with(urls, "snowmint.client.token=hunter2", "snowmint.namespaces.turns.kind=counter")
          .run(context -> {
            assertThat(context).getBean(IdSource.class).isInstanceOf(Client.class);
            assertThat(requests).containsExactly("PUT /v1/namespaces/turns Bearer hunter2");
            assertThat(health(context).status()).isEqualTo("DOWN");
          });
      Apps.assertRefused(Apps.with(urls, "snowmint.settings.worker=1"), "give them to the servers");
    } finally {
      server.stop(0);
    }
  }

  private static HealthReport health(ApplicationContext context) {
    return HealthReport.of(context.getBean(Keys.class), context.getBean(SnowmintProperties.class));
  }
}
