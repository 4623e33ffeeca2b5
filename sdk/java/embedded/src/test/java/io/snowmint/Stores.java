package io.snowmint;

import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.snowmint.api.SnowmintException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.UUID;
import org.junit.jupiter.api.function.Executable;

/** What the tests share. {@code check.sh} starts the databases, and sets the variables. */
final class Stores {
  private Stores() {}

  /** A variable without which a test is skipped, or in CI fails. */
  static String given(String variable) {
    String value = System.getenv(variable);
    if (System.getenv("CI") != null) {
      assertNotNull(value, variable);
    }
    assumeTrue(value != null, variable + " is not set");
    return value;
  }

  /** The JDBC URL of a new database, on {@code POSTGRES} or {@code MARIADB}. */
  static String newDatabase(String server) throws SQLException {
    String url = given("SNOWMINT_TEST_" + server);
    String name = "ids" + UUID.randomUUID().toString().replace("-", "");
    try (Connection connection = DriverManager.getConnection(url)) {
      connection.createStatement().execute("CREATE DATABASE " + name);
    }
    return url.replaceFirst("/\\w+\\?", "/" + name + "?");
  }

  /** Settings with which a busy machine fails no call. */
  static Settings patient() {
    return new Settings().set("max-wait", "1m").set("store-timeout", "30s");
  }

  static String codeOf(Executable call) {
    return assertThrows(SnowmintException.class, call).code();
  }
}
