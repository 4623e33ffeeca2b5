package io.snowmint.shop;

import io.snowmint.api.IdSource;
import io.snowmint.spring.SnowmintAutoConfiguration;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.reactive.config.DelegatingWebFluxConfiguration;

class WebFluxTest {
  @Test
  void pathVariablesTakeOnlyPublicIds() {
    new ReactiveWebApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SnowmintAutoConfiguration.class))
        .withUserConfiguration(DelegatingWebFluxConfiguration.class, Orders.class)
        .withPropertyValues("snowmint.store=memory:", "snowmint.namespaces.orders.public-prefix=o")
        .run(context -> {
          String text = context.getBean(IdSource.class).publicIds("orders").encode(7);
          WebTestClient web = WebTestClient.bindToApplicationContext(context).configureClient()
              .responseTimeout(Duration.ofMinutes(1)).build();
          web.get().uri("/orders?id=" + text).exchange()
              .expectBody(String.class).isEqualTo("[7] null");
          web.get().uri("/orders/7").exchange().expectStatus().isBadRequest();
        });
  }
}
