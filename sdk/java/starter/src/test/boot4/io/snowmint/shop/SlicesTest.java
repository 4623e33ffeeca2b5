package io.snowmint.shop;

import org.junit.jupiter.api.Nested;
import org.springframework.boot.data.jdbc.test.autoconfigure.DataJdbcTest;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

class SlicesTest {
  @Nested
  @DataJpaTest(showSql = false)
  class Jpa extends Slices.Jpa {}

  @Nested
  @DataJdbcTest
  class DataJdbc extends Slices.DataJdbc {}

  @Nested
  @JsonTest
  class Json extends Slices.Json {}

  @Nested
  @WebMvcTest
  class Mvc extends Slices.Mvc {}
}
