package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.snowmint.Mint;
import io.snowmint.spring.SnowmintAutoConfiguration;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What Docker Compose and Testcontainers give an application. The classes moved in Boot 4. */
abstract class ConnectionDetailsCase {
  private static final String VARIABLE = "SNOWMINT_TEST_POSTGRES";

  private final Class<?> autoConfiguration;
  private final Class<?> details;

  ConnectionDetailsCase(Class<?> autoConfiguration, Class<?> details) {
    this.autoConfiguration = autoConfiguration;
    this.details = details;
  }

  @Test
  void connectionDetailsComeBeforeProperties() throws SQLException {
    String database = "details_" + UUID.randomUUID().toString().replace("-", "");
    Map<String, Object> answers = Map.of("getJdbcUrl", Databases.create(VARIABLE, database),
        "getDriverClassName", "org.postgresql.Driver", "hashCode", 1, "equals", false);
    Object bean = Proxy.newProxyInstance(details.getClassLoader(), new Class<?>[] {details},
        (proxy, method, arguments) -> answers.get(method.getName()));
    try {
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(autoConfiguration, SnowmintAutoConfiguration.class))
          .withInitializer(context -> context.getBeanFactory().registerSingleton("details", bean))
          .withPropertyValues("spring.datasource.url=jdbc:h2:mem:unused")
          .run(context ->
              assertThat(context.getBean(Mint.class).health().storeAddress()).contains(database));
    } finally {
      Databases.drop(VARIABLE, database);
    }
  }
}
