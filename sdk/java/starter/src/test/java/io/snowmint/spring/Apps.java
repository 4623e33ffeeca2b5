package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Small applications that hold the starter and little else. */
final class Apps {
  private Apps() {}

  static ApplicationContextRunner with(String... properties) {
    return new ApplicationContextRunner().withPropertyValues(properties)
        .withConfiguration(AutoConfigurations.of(SnowmintAutoConfiguration.class));
  }

  static ApplicationContextRunner inMemory(String... properties) {
    return with(properties).withPropertyValues("snowmint.store=memory:");
  }

  static ApplicationContextRunner withYaml(String yaml) throws IOException {
    PropertySource<?> source = new YamlPropertySourceLoader()
        .load("yaml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8))).get(0);
    return inMemory()
        .withInitializer(it -> it.getEnvironment().getPropertySources().addLast(source));
  }

  static ApplicationContextRunner withVariables(Map<String, Object> variables) {
    return with().withInitializer(it -> it.getEnvironment().getPropertySources()
        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
  }

  /** Asserts that it does not start, and that the report has some words and no secret. */
  static void assertRefused(ApplicationContextRunner app, String... words) {
    app.run(context -> {
      assertThat(context).hasFailed();
      assertThat(new RefusalAnalyzer().analyze(context.getStartupFailure()).getDescription())
          .contains(words).doesNotContain("hunter2");
    });
  }
}
