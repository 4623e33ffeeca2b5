package io.snowmint.spring;

import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/**
 * Marks a test of one layer, such as a {@code DataJpaTest}. Only the annotations of such tests
 * import it, through the files in {@code META-INF/spring}.
 */
@AutoConfiguration
class SliceConfiguration {
  /** A slice that needs no ID should reach no store. */
  @Bean
  static BeanFactoryPostProcessor snowmintLazySource() {
    return beans -> Stream.of(SourceConfiguration.MINT, SourceConfiguration.CLIENT)
        .filter(beans::containsBeanDefinition)
        .forEach(name -> beans.getBeanDefinition(name).setLazyInit(true));
  }
}
