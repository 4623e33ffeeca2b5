package io.snowmint.spring;

import io.snowmint.api.PublicIds;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.StringUtils;

/**
 * Reads a {@link PublicId} in a path variable, a request parameter or a form.
 *
 * <p>It wraps the conversion service, and is no converter within it. When one of those fails,
 * Spring falls back on its editor for numbers, and {@code /orders/123} would reach row 123.
 */
record PublicIdConversion(ConversionService plain, Keys keys) implements ConversionService {
  @Override
  public boolean canConvert(Class<?> from, Class<?> to) {
    return plain.canConvert(from, to);
  }

  @Override
  public boolean canConvert(TypeDescriptor from, TypeDescriptor to) {
    return plain.canConvert(from, to);
  }

  @Override
  public <T> T convert(Object value, Class<T> to) {
    return plain.convert(value, to);
  }

  @Override
  public Object convert(Object value, TypeDescriptor from, TypeDescriptor to) {
    PublicId target = to.getAnnotation(PublicId.class);
    List<String> texts = textsOf(value);
    if (target != null && texts != null) {
      PublicIds codec = keys.source().publicIds(target.value());
      String ids = texts.stream().filter(StringUtils::hasText)
          .flatMap(text -> Stream.of(text.split(",", to.getType() == String.class ? 1 : -1)))
          .map(text -> Long.toString(JsonId.decode(codec, text))).collect(Collectors.joining(","));
      return plain.convert(ids, TypeDescriptor.valueOf(String.class), to);
    }
    // A form that is shown again.
    PublicId source = from == null ? null : from.getAnnotation(PublicId.class);
    if (source != null && value instanceof Number id && to.getType() == String.class) {
      return keys.source().publicIds(source.value()).encode(id.longValue());
    }
    return plain.convert(value, from, to);
  }

  /** Returns null for what is not from a request's text. */
  private static List<String> textsOf(Object value) {
    if (value instanceof String text) {
      return List.of(text);
    }
    Collection<?> items = value instanceof String[] array ? Arrays.asList(array)
        : value instanceof Collection<?> collection ? collection : null;
    return items == null || !items.stream().allMatch(String.class::isInstance) ? null
        : items.stream().map(String.class::cast).toList();
  }
}
