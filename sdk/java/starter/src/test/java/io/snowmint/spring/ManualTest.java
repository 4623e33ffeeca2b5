package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import io.snowmint.api.Decoded;
import io.snowmint.api.IdSource;
import io.snowmint.shop.Purchase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds docs/spring.md to what the starter does. */
class ManualTest {
  @Test
  void theFirstEntityIsTheOneThatTheDatabaseTestsSave() throws IOException {
    assertThat(Path.of("src/test/java/io/snowmint/shop/Purchase.java")).content()
        .contains(example("java", "@Entity"));
    Apps.withYaml(example("yaml", "")).run(context -> {
      Key key = context.getBean(Keys.class)
          .key(Purchase.class, Purchase.class.getField("id"), "orders");
      assertThat(context.getBean(IdSource.class).publicIds("orders").encode((Long) key.next()))
          .startsWith("ord_");
    });
  }

  @Test
  void namesWithDotsAreDeclaredAsItSays() throws IOException {
    Apps.withYaml(example("yaml", "shop.tickets")).run(context -> assertThat(
        context.getBean(IdSource.class).generator("shop.tickets").nextId()).isEqualTo(1000));
  }

  @Test
  void theWayFromMybatisPlusKeepsItsLayoutOnOtherWorkers() throws IOException {
    Apps.withYaml(example("yaml", "layout: twitter")).run(context -> {
      IdSource ids = context.getBean(IdSource.class);
      Decoded old = ids.decode("rows", new DefaultIdentifierGenerator(31, 15).nextId(null));
      Decoded next =
          ids.decode("rows", context.getBean(IdentifierGenerator.class).nextId(null).longValue());
      assertThat(old.fields()).containsEntry("datacenter", 15L).containsEntry("worker", 31L);
      assertThat(next.fields().get("datacenter")).isBetween(16L, 31L);
      assertThat(Duration.between(old.time(), next.time()).abs()).isLessThan(Duration.ofHours(1));
    });
  }

  /** Returns the first block in a language that holds some words. */
  private static String example(String language, String words) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Path.of("../../../docs/spring.md"))).results()
        .map(it -> it.group(1)).filter(it -> it.contains(words)).findFirst().orElseThrow();
  }
}
