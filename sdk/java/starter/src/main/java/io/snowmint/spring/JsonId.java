package io.snowmint.spring;

import io.snowmint.api.PublicIds;
import io.snowmint.api.SnowmintException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.springframework.core.CollectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;

/**
 * How one property's IDs are written in JSON, for either version of Jackson.
 *
 * @param type the property's own
 * @param idType that of its IDs, which differs in a collection
 * @param publicId null for decimal strings
 */
record JsonId(String name, Class<?> type, Class<?> idType, PublicId publicId) {
  private static final long EXACT_IN_JAVASCRIPT = (1L << 53) - 1;
  private static final Set<Class<?>> TYPES =
      Set.of(long.class, Long.class, int.class, Integer.class, String.class);

  JsonId {
    if (!TYPES.contains(idType) || type != idType && !Collection.class.isAssignableFrom(type)) {
      throw Refusal.of("property `" + name + "` is a " + type.getName() + ", but @PublicId and "
          + "@StringId need a long, a Long, an int, an Integer, a String, or a collection of one");
    }
  }

  boolean isCollection() {
    return type != idType;
  }

  Collection<Object> newCollection() {
    return CollectionFactory.createCollection(type == Collection.class ? List.class : type, 0);
  }

  /** Returns what an absent property is. */
  Object absent() {
    return type.isPrimitive() ? ofType(0) : null;
  }

  /** Takes the mapper's attribute {@code Keys.class}, as does {@link #read}. */
  String write(Object id, Object keys) {
    if (id == null || publicId == null) {
      return Objects.toString(id, null);
    }
    return codec(keys).encode(Long.parseLong(id.toString()));
  }

  /** Throws {@link IllegalArgumentException} for what is no ID. */
  Object read(String text, boolean isNumber, Object keys) {
    if (publicId != null) {
      return ofType(decode(codec(keys), text));
    }
    if (!text.matches("[0-9]{1,19}")) {
      throw new IllegalArgumentException("an ID is a string of up to 19 digits");
    }
    long id = Long.parseLong(text);
    if (isNumber && id > EXACT_IN_JAVASCRIPT) {
      throw new IllegalArgumentException("so large a number may have been rounded; quote the ID");
    }
    return ofType(id);
  }

  /** Tells the sender's mistake, an {@link IllegalArgumentException}, from Snowmint's failure. */
  static long decode(PublicIds codec, String text) {
    try {
      return codec.decode(text);
    } catch (SnowmintException e) {
      if (e.code().equals("invalid-input")) {
        throw new IllegalArgumentException(e.getMessage(), e);
      }
      throw e;
    }
  }

  private Object ofType(long id) {
    return idType == String.class ? Long.toString(id) : NumberUtils.convertNumberToTargetClass(
        id, ClassUtils.resolvePrimitiveIfNecessary(idType).asSubclass(Number.class));
  }

  private PublicIds codec(Object keys) {
    if (keys == null) {
      throw Refusal.of("property `" + name + "` has @PublicId, but this mapper does not know "
          + "Snowmint; use Boot's mapper, or register the application's Jackson module beans");
    }
    return ((Keys) keys).source().publicIds(publicId.value());
  }
}
