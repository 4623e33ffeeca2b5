package io.snowmint.spring;

import io.snowmint.Mint;
import io.snowmint.api.IdSource;
import io.snowmint.api.SnowmintException;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Creates the declared namespaces in the {@link IdSource}, before any bean can draw from it. */
final class NamespaceCreator implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;

  NamespaceCreator(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof IdSource source && isTheOneInUse(beanName)) {
      try {
        beans.getBean(SnowmintProperties.class).namespaces()
            .forEach((name, namespace) -> create(source, name, namespace));
      } catch (RuntimeException e) {
        // Spring does not destroy a bean that failed to start.
        source.close();
        throw e;
      }
    }
    return bean;
  }

  private boolean isTheOneInUse(String beanName) {
    return beans.getBeanNamesForType(IdSource.class, true, false).length <= 1
        || beans.containsBeanDefinition(beanName) && beans.getBeanDefinition(beanName).isPrimary();
  }

  private static void create(IdSource source, String name, NamespaceProperties namespace) {
    try {
      namespace.definition().ifPresent(definition -> source.create(name, definition));
      if (source instanceof Mint && namespace.publicPrefix() != null) {
        // Now, so that no request waits for the store.
        source.publicIds(name);
      }
    } catch (SnowmintException e) {
      throw Refusal.about("snowmint.namespaces[" + name + "]", e);
    }
  }
}
