package io.snowmint.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A JSON value. The JDK has no parser, and these jars bring no dependency.
 *
 * <p>A number stays text until it is asked for, so that none is rounded. Whatever is not as
 * expected is an {@link IllegalArgumentException}.
 */
public final class Json {
  private static final Json NULL = new Json(null);
  private static final Pattern WORD = Pattern.compile("true|false|null|-?[0-9][0-9.eE+-]*");
  private static final int MAX_DEPTH = 32;

  /** Null, a string for any plain value, or a list or map of {@code Json}. */
  private final Object value;

  private Json(Object value) {
    this.value = value;
  }

  /** Reads one value. */
  public static Json parse(String text) {
    return new Parser(text).value(0);
  }

  /** Writes a string, a number, a boolean, or a map of those. */
  public static String write(Object value) {
    if (value instanceof Map) {
      StringJoiner members = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((key, member) -> members.add(write(key) + ":" + write(member)));
      return members.toString();
    }
    if (!(value instanceof String)) {
      return String.valueOf(value);
    }
    StringBuilder text = new StringBuilder("\"");
    for (char c : ((String) value).toCharArray()) {
      text.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : c);
    }
    return text.append('"').toString();
  }

  /** Returns an object's member. One that is missing reads as null. */
  public Json get(String key) {
    Object member = as(Map.class).get(key);
    return member == null ? NULL : (Json) member;
  }

  /** Returns whether it is null or missing. */
  public boolean isNull() {
    return value == null;
  }

  /** Returns whether it is {@code true}. */
  public boolean isTrue() {
    return "true".equals(value);
  }

  /** Returns a string. */
  public String text() {
    return as(String.class);
  }

  /** Returns a string, or null. */
  public String textOrNull() {
    return isNull() ? null : text();
  }

  /** Returns a whole number, which may be in a string. */
  public long number() {
    return Long.parseLong(text());
  }

  /** Returns what {@code read} makes of each of an array's items. */
  public <T> List<T> items(Function<Json, T> read) {
    List<T> items = new ArrayList<>();
    for (Object item : as(List.class)) {
      items.add(read.apply((Json) item));
    }
    return items;
  }

  /** Returns an object whose members are whole numbers. */
  public Map<String, Long> numbers() {
    Map<String, Long> numbers = new LinkedHashMap<>();
    Map<?, ?> members = as(Map.class);
    members.forEach((key, member) -> numbers.put((String) key, ((Json) member).number()));
    return numbers;
  }

  private <T> T as(Class<T> type) {
    if (!type.isInstance(value)) {
      throw new IllegalArgumentException("a " + type.getSimpleName() + " is missing");
    }
    return type.cast(value);
  }

  private static final class Parser {
    private final String text;
    private int at;

    Parser(String text) {
      this.text = text;
    }

    Json value(int depth) {
      require(depth < MAX_DEPTH);
      if (skip('{')) {
        Map<String, Json> members = new LinkedHashMap<>();
        while (!skip('}')) {
          require((members.isEmpty() || skip(',')) && skip('"'));
          String key = string();
          require(skip(':'));
          members.put(key, value(depth + 1));
        }
        return new Json(members);
      }
      if (skip('[')) {
        List<Json> items = new ArrayList<>();
        while (!skip(']')) {
          require(items.isEmpty() || skip(','));
          items.add(value(depth + 1));
        }
        return new Json(items);
      }
      if (skip('"')) {
        return new Json(string());
      }
      Matcher word = WORD.matcher(text).region(at, text.length());
      require(word.lookingAt());
      at = word.end();
      return word.group().equals("null") ? NULL : new Json(word.group());
    }

    private String string() {
      StringBuilder string = new StringBuilder();
      for (char c = next(); c != '"'; c = next()) {
        string.append(c == '\\' ? escaped(next()) : c);
      }
      return string.toString();
    }

    private char escaped(char c) {
      if (c == 'u') {
        return (char) Integer.parseInt("" + next() + next() + next() + next(), 16);
      }
      int index = "bfnrt".indexOf(c);
      return index < 0 ? c : "\b\f\n\r\t".charAt(index);
    }

    private boolean skip(char expected) {
      char c = next();
      while (Character.isWhitespace(c)) {
        c = next();
      }
      at -= c == expected ? 0 : 1;
      return c == expected;
    }

    private char next() {
      require(at < text.length());
      return text.charAt(at++);
    }

    private void require(boolean holds) {
      if (!holds) {
        throw new IllegalArgumentException("it is not JSON");
      }
    }
  }
}
