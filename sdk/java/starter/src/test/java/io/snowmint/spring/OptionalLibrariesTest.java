package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ReflectionUtils;

/** Each run has a class loader of its own, since one that only filters still links the classes. */
class OptionalLibrariesTest {
  private static final String BASE = "(test-)?classes|snowmint.*|jspecify.*|commons-logging.*"
      + "|spring-(boot|boot-autoconfigure|core|jcl|beans|context|aop|expression)-\\d.*";

  @ParameterizedTest
  @ValueSource(strings = {"none", "mybatis-\\d.*|spring-(jdbc|tx)-.*|jackson-.*"})
  void startsWithoutThem(String more) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (new File(entry).getName().matches(BASE + "|" + more)) {
        jars.add(new File(entry).toURI().toURL());
      }
    }
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (var loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Thread.currentThread().setContextClassLoader(loader);
      Object app = loader.loadClass(Bare.class.getName()).getConstructor().newInstance();
      assertThat(((LongSupplier) app).getAsLong()).isPositive();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  /** It runs in the other class loader. */
  @ImportAutoConfiguration(SnowmintAutoConfiguration.class)
  public static class Bare implements LongSupplier {
    @SnowmintId
    @PublicId
    Long id;

    @Override
    public long getAsLong() {
      try (var context = new AnnotationConfigApplicationContext()) {
        context.getEnvironment().getPropertySources()
            .addFirst(new MapPropertySource("test", Map.of("snowmint.store", "memory:")));
        context.register(Bare.class);
        context.refresh();
        Field field = ReflectionUtils.findField(Bare.class, "id");
        String namespace = Key.annotationOf(field).value();
        return (Long) context.getBean(Keys.class).key(Bare.class, field, namespace).next();
      }
    }
  }
}
