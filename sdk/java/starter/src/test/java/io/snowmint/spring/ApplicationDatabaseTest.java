package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.snowmint.api.SnowmintException;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.IsolationLevelDataSourceRouter;

class ApplicationDatabaseTest {
  private static final String POSTGRES = "jdbc:postgresql://127.0.0.1:1/shop";

  @Test
  void thePoolsAccountSchemaAndPropertiesCarryOver() {
    HikariDataSource pool = hikari(POSTGRES + "?ApplicationName=a+b");
    pool.setUsername("app");
    pool.setPassword("p&s w+rd");
    pool.setSchema("Shop");
    pool.setConnectionInitSql("SET TIME ZONE 'UTC'");
    pool.addDataSourceProperty("sslmode", "verify-full");
    assertThat(url(pool, new TransactionAwareDataSourceProxy(pool))).isEqualTo(POSTGRES
        + "?ApplicationName=a%20b&currentSchema=%22Shop%22&password=p%26s%20w%2Brd"
        + "&sslmode=verify-full&user=app");
  }

  @Test
  void mariadbsUrlIsReadAsItsDriverReadsIt() throws SQLException {
    String url = "jdbc:mariadb://127.0.0.1:1/shop?password=a+%41";
    assertThat(org.mariadb.jdbc.Configuration.parse(url).password()).isEqualTo("a+%41");
    assertThat(url(hikari(url))).endsWith("password=a%2B%2541");
  }

  @Test
  void druidAndSpringsOwnAreRead() {
    try (DruidDataSource druid = new DruidDataSource()) {
      druid.setUrl(POSTGRES);
      druid.setUsername("app");
      druid.addConnectionProperty("ssl", "true");
      assertThat(url(druid)).isEqualTo(POSTGRES + "?ssl=true&user=app");
    }
    assertThat(url(new DriverManagerDataSource(POSTGRES, "app", ""))).endsWith("/shop?user=app");
  }

  @Test
  void noneOrSeveralAreRefused() {
    Apps.assertRefused(Apps.with(), "no DataSource", "snowmint.store");
    Apps.assertRefused(Apps.with()
        .withBean("main", DataSource.class, () -> hikari(POSTGRES), it -> it.setPrimary(true))
        .withBean("reports", DataSource.class, () -> hikari(POSTGRES)), "[main, reports]");
  }

  @Test
  void oneThatMayRouteIsRefused() {
    IsolationLevelDataSourceRouter router = new IsolationLevelDataSourceRouter();
    router.setDefaultTargetDataSource(hikari(POSTGRES));
    assertRefused(router, "IsolationLevelDataSourceRouter");
    assertRefused(new DelegatingDataSource(hikari(POSTGRES)), "one fixed JDBC URL");
    HikariDataSource byClass = hikari(POSTGRES);
    byClass.setDataSourceClassName("org.postgresql.ds.PGSimpleDataSource");
    assertRefused(byClass, "one fixed JDBC URL");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdbc:oracle:thin:app/hunter2@127.0.0.1:1:shop", "jdbc:sqlite:shop.db",
      "jdbc:h2:./shop;PASSWORD=hunter2", "jdbc:tc:postgresql:15:///shop", "hunter2"})
  void otherProductsAreRefused(String url) {
    assertRefused(hikari(url), "PostgreSQL, MySQL or MariaDB");
  }

  @Test
  void doubtsAboutTheSchemaOrTheAccountAreRefused() {
    HikariDataSource moved = hikari(POSTGRES);
    moved.setConnectionInitSql("SET search_path TO other");
    assertRefused(moved, "another schema");
    HikariDataSource twice = hikari(POSTGRES + "?password=hunter2");
    twice.setPassword("hunter22");
    assertRefused(twice, "two values for `password`");
  }

  @Test
  void onlySlicesTakeAnInMemoryDatabaseForMemory() {
    assertRefused(hikari("jdbc:h2:mem:shop"), "snowmint.store=memory:");
    assertThat(ApplicationDatabase.url(Map.of("a", hikari("jdbc:h2:mem:shop")), true))
        .isEqualTo("memory:");
    assertThat(ApplicationDatabase.url(Map.of("a", hikari(POSTGRES)), true)).startsWith(POSTGRES);
  }

  @Test
  void tlsThatSnowmintCannotFollowIsRefused() {
    HikariDataSource pool = hikari(POSTGRES);
    pool.addDataSourceProperty("sslpassword", "hunter2");
    Apps.assertRefused(
        Apps.with().withBean(DataSource.class, () -> pool), "sslpassword", "snowmint.store");
  }

  private static void assertRefused(DataSource source, String words) {
    assertThatThrownBy(() -> url(source)).isInstanceOf(SnowmintException.class)
        .message().contains(words, "snowmint.store").doesNotContain("hunter2");
  }

  private static String url(DataSource... sources) {
    return ApplicationDatabase.url(Stream.of(sources)
        .collect(Collectors.toMap(it -> "bean" + it.hashCode(), it -> it)), false);
  }

  private static HikariDataSource hikari(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    return pool;
  }
}
