package io.snowmint.shop;

import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcConnectionDetails;

class ConnectionDetailsTest extends ConnectionDetailsCase {
  ConnectionDetailsTest() {
    super(DataSourceAutoConfiguration.class, JdbcConnectionDetails.class);
  }
}
