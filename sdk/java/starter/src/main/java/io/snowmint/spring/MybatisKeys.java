package io.snowmint.spring;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Keys for MyBatis and MyBatis-Plus. They are filled before an insert's SQL is put together. */
@Intercepts(@Signature(
    type = Executor.class, method = "update", args = {MappedStatement.class, Object.class}))
final class MybatisKeys implements Interceptor {
  private static final String LOOP_ITEM = "__frch_";

  private final Keys keys;
  private final AssignedKeys assigned;
  private final Map<Class<?>, Shape> shapes = new ConcurrentHashMap<>();

  private MybatisKeys(Keys keys, AssignedKeys assigned) {
    this.keys = keys;
    this.assigned = assigned;
  }

  @Override
  public Object intercept(Invocation call) throws Throwable {
    MappedStatement statement = (MappedStatement) call.getArgs()[0];
    Object parameter = call.getArgs()[1];
    if (statement.getSqlCommandType() == SqlCommandType.INSERT && fill(statement, parameter)) {
      fillLoopItems(statement, statement.getBoundSql(parameter));
    }
    return call.proceed();
  }

  /** Returns whether an object in it has a collection of its own, which a loop may insert. */
  private boolean fill(MappedStatement statement, Object value) {
    Iterable<?> items = value instanceof Map<?, ?> map ? map.values()
        : value instanceof Object[] array ? Arrays.asList(array)
        : value instanceof Collection<?> collection ? collection : null;
    if (items == null) {
      return value != null && fillEntity(statement, value);
    }
    boolean hasMore = false;
    for (Object item : items) {
      hasMore |= fill(statement, item);
    }
    return hasMore;
  }

  /** Only the children that this statement inserts, since a key tells code that a row exists. */
  private void fillLoopItems(MappedStatement statement, BoundSql sql) {
    sql.getParameterMappings().stream().map(ParameterMapping::getProperty)
        .filter(path -> path.startsWith(LOOP_ITEM)).map(path -> path.split("\\.")[0]).distinct()
        .forEach(item -> fill(statement, sql.getAdditionalParameter(item)));
  }

  private boolean fillEntity(MappedStatement statement, Object entity) {
    Shape shape = shapeOf(entity.getClass());
    shape.keys().forEach((field, key) -> {
      if (!key.isUnset(ReflectionUtils.getField(field, entity))) {
        return;
      }
      if (isOverwritten(statement, field)) {
        throw key.refusal(statement.getId() + " takes this key from the database; remove its "
            + "useGeneratedKeys, selectKey, @KeySequence or IdType.AUTO, or else @SnowmintId");
      }
      if (entity instanceof Record) {
        throw key.refusal("MyBatis cannot give a record a key; make it a class, or set the key");
      }
      ReflectionUtils.setField(field, entity, key.next());
    });
    return shape.hasCollection();
  }

  private static boolean isOverwritten(MappedStatement statement, Field field) {
    MappedStatement source = statement.getKeyGenerator() instanceof SelectKeyGenerator
        ? statement.getConfiguration()
            .getMappedStatement(statement.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX, false)
        : statement;
    return !(statement.getKeyGenerator() instanceof NoKeyGenerator)
        && source.getKeyProperties() != null && Stream.of(source.getKeyProperties())
            .anyMatch(path -> StringUtils.unqualify(path).equals(field.getName()));
  }

  /** Not {@code computeIfAbsent}, which would wait for the store under a monitor. */
  private Shape shapeOf(Class<?> type) {
    if (!shapes.containsKey(type)) {
      Map<Field, Key> found = new HashMap<>();
      List<Field> fields = new ArrayList<>();
      if (!type.getName().startsWith("java.") && !type.isEnum()) {
        ReflectionUtils.doWithFields(
            type, fields::add, it -> !Modifier.isStatic(it.getModifiers()));
      }
      for (Field field : fields) {
        SnowmintId annotation = Key.annotationOf(field);
        String namespace =
            annotation == null ? assigned.namespaceOf(type, field) : annotation.value();
        if (namespace != null) {
          ReflectionUtils.makeAccessible(field);
          found.put(field, keys.key(type, field, namespace));
        }
      }
      shapes.putIfAbsent(type, new Shape(found, fields.stream().map(Field::getType).anyMatch(it ->
          it.isArray() || Iterable.class.isAssignableFrom(it) || Map.class.isAssignableFrom(it))));
    }
    return shapes.get(type);
  }

  /** MyBatis has no list of entities, so they are found among its statements' parameters. */
  private void search(org.apache.ibatis.session.Configuration mybatis) {
    for (Class<?> mapper : mybatis.getMapperRegistry().getMappers()) {
      for (Method method : mapper.getMethods()) {
        for (int i = 0; i < method.getParameterCount(); i++) {
          search(ResolvableType.forMethodParameter(method, i, mapper), new HashSet<>());
        }
      }
    }
    // As objects, since a short name that two statements share is kept as another type.
    for (Object it : mybatis.getMappedStatements().toArray()) {
      if (it instanceof MappedStatement statement
          && statement.getParameterMap().getType() != null) {
        shapeOf(statement.getParameterMap().getType());
      }
    }
  }

  private void search(ResolvableType type, Set<Class<?>> seen) {
    Class<?> raw = type.toClass();
    if (type.isArray()) {
      search(type.getComponentType(), seen);
    } else if (seen.add(raw)) {
      if (!Modifier.isAbstract(raw.getModifiers())) {
        shapeOf(raw);
      }
      Stream.of(type.getGenerics()).forEach(it -> search(it, seen));
    }
  }

  private record Shape(Map<Field, Key> keys, boolean hasCollection) {}

  /** Keys that have no annotation of Snowmint's. */
  interface AssignedKeys {
    /** Returns null for a field that is no such key. */
    String namespaceOf(Class<?> entity, Field field);
  }

  /** Returns such keys for a factory, which it may change. */
  interface Extension {
    AssignedKeys join(SqlSessionFactory factory);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(SqlSessionFactory.class)
  static class Setup {
    @Bean
    static BeanPostProcessor snowmintMybatisKeys(
        ObjectProvider<Keys> keys, ObjectProvider<Extension> extension) {
      return new AfterCreation<>(SqlSessionFactory.class, (factory, name) -> {
        Extension plus = extension.getIfAvailable(() -> it -> (entity, field) -> null);
        MybatisKeys plugin = new MybatisKeys(keys.getObject().usedBy(name), plus.join(factory));
        factory.getConfiguration().addInterceptor(plugin);
        keys.getObject().atStart(() -> plugin.search(factory.getConfiguration()));
      });
    }
  }
}
