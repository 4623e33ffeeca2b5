package io.snowmint.spring;

import io.snowmint.api.IdSource;
import io.snowmint.api.SnowmintException;
import io.snowmint.client.Client;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** One property of an entity that takes its values from a namespace. */
final class Key {
  private static final Map<Class<?>, LongFunction<Object>> TYPES = Map.of(
      Long.class, id -> id,
      Integer.class, Math::toIntExact,
      String.class, Long::toString,
      BigInteger.class, BigInteger::valueOf,
      BigDecimal.class, BigDecimal::valueOf);

  private final String label;
  private final String namespace;
  private final Class<?> type;
  private final boolean isPrimitive;
  private final Supplier<IdSource> source;
  private volatile boolean isChecked;

  Key(Class<?> entity, Member member, String namespace, Supplier<IdSource> source) {
    // An inherited key may be of a type variable, which the entity fills in.
    Class<?> declared = (member instanceof Field field ? ResolvableType.forField(field, entity)
        : ResolvableType.forMethodReturnType((Method) member, entity)).toClass();
    boolean isImplied = member instanceof Field field && annotationOf(field) == null;
    this.label = entity.getName() + "." + member.getName()
        + (isImplied ? " (an ASSIGN_ID key, unless you give it another IdType)" : "");
    this.namespace = namespace;
    this.type = ClassUtils.resolvePrimitiveIfNecessary(declared);
    this.isPrimitive = declared.isPrimitive();
    this.source = source;
  }

  /** Returns the annotation of a field, or else of its getter, or null. */
  static SnowmintId annotationOf(Field field) {
    Method getter = ReflectionUtils.findMethod(
        field.getDeclaringClass(), "get" + StringUtils.capitalize(field.getName()));
    return field.isAnnotationPresent(SnowmintId.class) || getter == null
        ? field.getAnnotation(SnowmintId.class) : getter.getAnnotation(SnowmintId.class);
  }

  String namespace() {
    return namespace;
  }

  boolean isUnset(Object value) {
    return value == null || "".equals(value) || isPrimitive && ((Number) value).longValue() == 0;
  }

  Object next() {
    check();
    long id = source.get().generator(namespace).nextId();
    if (type == Integer.class && id > Integer.MAX_VALUE) {
      throw new SnowmintException("exhausted", label + " has 32 bits, and namespace `" + namespace
          + "` has passed them with " + id + "; make the key a Long, and its column a BIGINT");
    }
    return TYPES.get(type).apply(id);
  }

  /** Refuses a key that cannot hold its namespace's IDs, or whose namespace gives none. */
  void check() {
    if (isChecked) {
      return;
    }
    if (!TYPES.containsKey(type)) {
      throw refusal("a " + type.getName() + " cannot hold an ID; make it a Long or a String");
    }
    IdSource ids = source.get();
    try {
      // A client's generator asks nobody until it is used.
      if (type == Integer.class || ids instanceof Client) {
        checkKind(ids.status(namespace).kind());
      }
      ids.generator(namespace);
    } catch (SnowmintException e) {
      throw e.code().equals("unknown-namespace")
          ? new SnowmintException(e.code(), label + ": there is no namespace `" + namespace
              + "`; correct the name, or declare it under snowmint.namespaces")
          : Refusal.about(label, e);
    }
    isChecked = true;
  }

  SnowmintException refusal(String problem) {
    return Refusal.of(label + ": " + problem);
  }

  private void checkKind(String kind) {
    if (kind.equals("serial")) {
      throw Refusal.of("namespace `" + namespace + "` is a serial, which gives no keys; name one "
          + "of another kind");
    }
    if (kind.equals("snowflake") && type == Integer.class) {
      throw Refusal.of("the key has 32 bits, which would cut down the Snowflake IDs of namespace `"
          + namespace + "`; make it a Long, or name a segment or counter with @SnowmintId");
    }
  }
}
