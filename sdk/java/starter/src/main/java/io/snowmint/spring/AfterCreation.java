package io.snowmint.spring;

import java.util.function.BiConsumer;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Acts on each bean of a type. Unlike Boot's customizers, it also reaches those that the
 * application builds itself, and it has the same name in Boot 3 and 4.
 */
record AfterCreation<T>(Class<T> type, BiConsumer<T, String> action) implements BeanPostProcessor {
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (type.isInstance(bean)) {
      action.accept(type.cast(bean), name);
    }
    return bean;
  }
}
