package io.snowmint.spring;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;

/** Gives an application an {@code IdSource}, and joins it to the libraries that are present. */
@AutoConfiguration(
    beforeName = "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration")
@EnableConfigurationProperties(SnowmintProperties.class)
@Import({
    SourceConfiguration.class,
    HibernateKeys.Setup.class,
    MybatisKeys.Setup.class,
    MybatisPlusKeys.Setup.class,
    DataJdbcKeys.Setup.class,
    Jackson2Ids.Setup.class,
    Jackson3Ids.Setup.class,
    WebConfiguration.class,
    ActuatorConfiguration.class
})
public final class SnowmintAutoConfiguration {
  private SnowmintAutoConfiguration() {}

  @Bean
  static BeanFactoryPostProcessor snowmintPropertyNames(ConfigurableEnvironment environment) {
    return beans -> PropertyNames.check(environment);
  }

  @Bean
  static NamespaceCreator snowmintNamespaceCreator(ConfigurableListableBeanFactory beans) {
    return new NamespaceCreator(beans);
  }

  @Bean(Keys.BEAN)
  static Keys keys(ConfigurableListableBeanFactory beans) {
    return new Keys(beans);
  }
}
