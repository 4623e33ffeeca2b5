package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.boot.test.autoconfigure.MybatisTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.data.jdbc.DataJdbcTest;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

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

  @Nested
  @MybatisTest
  class Mybatis {
    @Test
    void fillsKeys(@Autowired Notes notes) {
      Notes.Note note = new Notes.Note();
      notes.add(note);
      assertThat(note.id).isGreaterThan(1L << 40);
    }
  }
}
