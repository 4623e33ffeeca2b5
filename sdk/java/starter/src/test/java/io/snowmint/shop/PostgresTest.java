package io.snowmint.shop;

import java.util.List;

/** The schema is one that only the pool names, and that a script creates at the start. */
class PostgresTest extends KeysInDatabase {
  PostgresTest() {
    super("SNOWMINT_TEST_POSTGRES");
  }

  @Override
  List<String> properties(String url, String database) {
    return List.of("spring.datasource.url=" + url, "spring.datasource.hikari.schema=Shop",
        "spring.sql.init.schema-locations=classpath:create-schema.sql,classpath:schema.sql");
  }
}
