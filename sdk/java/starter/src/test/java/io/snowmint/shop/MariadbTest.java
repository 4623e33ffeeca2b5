package io.snowmint.shop;

import java.util.List;

/** The database is one that only the pool names. */
class MariadbTest extends KeysInDatabase {
  MariadbTest() {
    super("SNOWMINT_TEST_MARIADB");
  }

  @Override
  List<String> properties(String url, String database) {
    return List.of("spring.datasource.url=" + url.replace(database, "information_schema"),
        "spring.datasource.hikari.catalog=" + database);
  }
}
