package io.snowmint.spring;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.CollectionFactory;
import org.springframework.core.Ordered;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.mapping.PersistentPropertyAccessor;
import org.springframework.data.relational.core.mapping.RelationalPersistentEntity;
import org.springframework.data.relational.core.mapping.RelationalPersistentProperty;
import org.springframework.data.relational.core.mapping.event.BeforeConvertCallback;

/** Keys for Spring Data JDBC, in a whole aggregate. What is immutable is copied. */
final class DataJdbcKeys implements BeforeConvertCallback<Object>, Ordered {
  private final Keys keys;
  private final List<JdbcMappingContext> contexts = new CopyOnWriteArrayList<>();
  private final Map<RelationalPersistentEntity<?>, Shape> shapes = new ConcurrentHashMap<>();

  private DataJdbcKeys(Keys keys) {
    this.keys = keys;
  }

  /** Early, but after auditing, at 100, which takes an entity that has a key for an old one. */
  @Override
  public int getOrder() {
    return 200;
  }

  @Override
  public Object onBeforeConvert(Object aggregate) {
    for (JdbcMappingContext context : contexts) {
      if (context.hasPersistentEntityFor(aggregate.getClass())) {
        return Objects.requireNonNullElse(fill(context, aggregate), aggregate);
      }
    }
    return aggregate;
  }

  /** Returns the entity or its copy, or null if it had all of its keys. */
  private Object fill(JdbcMappingContext context, Object value) {
    RelationalPersistentEntity<?> entity = context.getRequiredPersistentEntity(value.getClass());
    Shape shape = shapeOf(entity);
    PersistentPropertyAccessor<Object> accessor = entity.getPropertyAccessor(value);
    Map<RelationalPersistentProperty, Object> changes = new HashMap<>();
    shape.keys().forEach((property, key) -> {
      if (key.isUnset(accessor.getProperty(property))) {
        changes.put(property, key.next());
      }
    });
    for (RelationalPersistentProperty property : shape.children()) {
      changes.compute(property, (it, none) -> fillChildren(context, it, accessor.getProperty(it)));
    }
    changes.forEach(accessor::setProperty);
    return changes.isEmpty() ? null : accessor.getBean();
  }

  /** A changed collection is made anew, since a key may be part of an element's hash. */
  private Object fillChildren(
      JdbcMappingContext context, RelationalPersistentProperty property, Object value) {
    AtomicBoolean isChanged = new AtomicBoolean();
    UnaryOperator<Object> fillOne = child -> {
      Object filled = child == null ? null : fill(context, child);
      isChanged.compareAndSet(false, filled != null);
      return filled == null ? child : filled;
    };
    Object result;
    if (value instanceof Map<?, ?> children) {
      Map<Object, Object> copy = CollectionFactory.createMap(property.getType(), children.size());
      children.forEach((name, child) -> copy.put(name, fillOne.apply(child)));
      result = copy;
    } else if (value instanceof Collection<?> children) {
      Collection<Object> copy = CollectionFactory.createApproximateCollection(children, 0);
      children.forEach(child -> copy.add(fillOne.apply(child)));
      result = copy;
    } else if (value instanceof Object[] children) {
      Object[] copy = children.clone();
      Arrays.setAll(copy, i -> fillOne.apply(children[i]));
      result = copy;
    } else {
      result = fillOne.apply(value);
    }
    return isChanged.get() ? result : null;
  }

  private Shape shapeOf(RelationalPersistentEntity<?> entity) {
    if (!shapes.containsKey(entity)) {
      Shape shape = new Shape(new HashMap<>(), new ArrayList<>());
      for (RelationalPersistentProperty property : entity) {
        Field field = property.getField();
        SnowmintId annotation = field == null ? null : Key.annotationOf(field);
        if (annotation != null) {
          shape.keys().put(property, keys.key(entity.getType(), field, annotation.value()));
        } else if (property.isEntity()) {
          shape.children().add(property);
        }
      }
      shapes.putIfAbsent(entity, shape);
    }
    return shapes.get(entity);
  }

  private void join(JdbcMappingContext context, String beanName) {
    contexts.add(context);
    keys.usedBy(beanName).atStart(() -> context.getPersistentEntities().forEach(this::shapeOf));
  }

  private record Shape(
      Map<RelationalPersistentProperty, Key> keys, List<RelationalPersistentProperty> children) {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(JdbcMappingContext.class)
  static class Setup {
    @Bean
    static DataJdbcKeys snowmintDataJdbcCallback(Keys keys) {
      return new DataJdbcKeys(keys);
    }

    @Bean
    static BeanPostProcessor snowmintDataJdbcKeys(ObjectProvider<DataJdbcKeys> callback) {
      return new AfterCreation<>(
          JdbcMappingContext.class, (context, name) -> callback.getObject().join(context, name));
    }
  }
}
