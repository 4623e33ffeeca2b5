package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.snowmint.api.IdSource;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.json.JacksonTester;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** What each of Boot's test slices must do with no setting. Their annotations moved in Boot 4. */
final class Slices {
  private Slices() {}

  abstract static class Jpa {
    @Test
    void fillsKeys(@Autowired Purchases purchases) {
      assertThat(purchases.saveAndFlush(new Purchase()).id).isGreaterThan(1L << 40);
    }
  }

  abstract static class DataJdbc {
    @Test
    void fillsKeys(@Autowired Carts carts) {
      assertThat(carts.save(new Carts.Cart(null, Set.of())).id()).isGreaterThan(1L << 40);
    }
  }

  abstract static class Json {
    @Autowired
    JacksonTester<Orders.View> json;

    @Test
    void writesPublicIds() throws IOException {
      Orders.View view = new Orders.View(7, null, List.of());
      String text = json.write(view).getJson();
      assertThat(text).startsWith("{\"id\":\"ord_");
      assertThat(json.parseObject(text)).isEqualTo(view);
    }
  }

  abstract static class Mvc {
    @Test
    void readsPublicIds(@Autowired MockMvcTester web, @Autowired IdSource ids) {
      String text = ids.publicIds("orders").encode(7);
      assertThat(web.get().uri("/orders/" + text)).bodyText().contains(text, "\"7\"");
      assertThat(web.get().uri("/orders/7")).hasStatus(400);
    }
  }
}
