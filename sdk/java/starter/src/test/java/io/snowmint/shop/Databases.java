package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Assumptions;

/** Scratch databases on the servers that two variables name. */
final class Databases {
  private Databases() {}

  /** Returns the JDBC URL of a new one. Without the variable the test is skipped, except in CI. */
  static String create(String variable, String name) throws SQLException {
    String server = System.getenv(variable);
    if ("true".equals(System.getenv("CI"))) {
      assertThat(server).as(variable).isNotBlank();
    }
    Assumptions.assumeTrue(server != null, variable + " is not set");
    run(server, "CREATE DATABASE " + name);
    return server.replaceFirst("/\\w+\\?", "/" + name + "?");
  }

  static void drop(String variable, String name) throws SQLException {
    boolean isPostgres = variable.endsWith("POSTGRES");
    run(System.getenv(variable), "DROP DATABASE " + name + (isPostgres ? " WITH (FORCE)" : ""));
  }

  private static void run(String url, String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url)) {
      connection.createStatement().execute(sql);
    }
  }
}
