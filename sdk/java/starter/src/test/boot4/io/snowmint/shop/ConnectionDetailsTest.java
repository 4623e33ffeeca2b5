package io.snowmint.shop;

import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;

class ConnectionDetailsTest extends ConnectionDetailsCase {
  ConnectionDetailsTest() {
    super(DataSourceAutoConfiguration.class, JdbcConnectionDetails.class);
  }
}
