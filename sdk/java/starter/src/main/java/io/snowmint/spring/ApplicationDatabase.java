package io.snowmint.spring;

import io.snowmint.api.SnowmintException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.util.StringUtils;

/** Finds the store in the application's own data source. No refusal repeats a URL's secrets. */
final class ApplicationDatabase {
  static final String MEMORY = "memory:";

  /** Not any prefix: Testcontainers' {@code jdbc:tc:} leads elsewhere than its host. */
  private static final Pattern SUPPORTED = Pattern.compile("(jdbc:(?:p6spy:|otel:|aws-wrapper:)?"
      + "(postgresql|mysql|mariadb):(?:[a-z]+:)?//[^/?]*)/?([^?]*)\\??(.*)");
  private static final Pattern IN_MEMORY =
      Pattern.compile("jdbc:(h2:mem|hsqldb:mem|derby:memory):.*");
  private static final Pattern MOVES_TABLES =
      Pattern.compile("(?i)\\b(search_path|schema|role|authorization|use)\\b");

  private ApplicationDatabase() {}

  /**
   * Returns the store's URL, with the account in it.
   *
   * @param sources the application's data sources, by the names of their beans
   * @param isSlice whether this is a test of one layer, whose rows end with it or do not exist
   */
  static String url(Map<String, DataSource> sources, boolean isSlice) {
    List<Object> pools = sources.values().stream().map(Pool::unwrap).distinct().toList();
    if (isSlice && pools.stream().allMatch(ApplicationDatabase::isInMemory)) {
      return MEMORY;
    }
    if (pools.isEmpty()) {
      throw unknown("the application has no DataSource");
    }
    if (pools.size() > 1) {
      throw unknown("the application has several data sources " + sources.keySet());
    }
    Object source = pools.get(0);
    if (isInMemory(source)) {
      throw unknown("the application's database is in memory, where no other copy can share it");
    }
    return url(Pool.of(source).orElseThrow(() -> unknown("the data source " + sources.keySet()
        + " is a " + source.getClass().getName() + ", which does not show one fixed JDBC URL")));
  }

  private static String url(Pool pool) {
    Matcher url = SUPPORTED.matcher(pool.url());
    if (!url.matches()) {
      String start = pool.url().replaceFirst("(?s)^(jdbc:\\w+:)?.*", "$1");
      throw unknown("the data source's URL (" + start + "...) does not name a server of "
          + "PostgreSQL, MySQL or MariaDB");
    }
    Map<String, String> parameters = parameters(url.group(2), url.group(4), pool);
    if (Stream.of(pool.initSql(), parameters.get("initSql"))
        .anyMatch(sql -> sql != null && MOVES_TABLES.matcher(sql).find())) {
      throw unknown("the SQL that each connection starts with may choose another schema");
    }
    String database = url.group(3);
    if (url.group(2).equals("postgresql")) {
      if (StringUtils.hasText(pool.schema())) {
        // The pool sets it after connecting, as one name in its exact case.
        parameters.put("currentSchema", '"' + pool.schema().replace("\"", "\"\"") + '"');
      }
    } else if ((pool.catalog() != null || pool.schema() != null)
        && (parameters.containsKey("databaseTerm") || parameters.containsKey("useCatalogTerm"))) {
      throw unknown("the pool's catalog or schema may choose another database than the URL's");
    } else if (StringUtils.hasText(pool.catalog())) {
      database = encoded(pool.catalog());
    }
    return url.group(1) + "/" + database + "?" + parameters.entrySet().stream()
        .map(it -> it.getKey() + "=" + encoded(it.getValue())).collect(Collectors.joining("&"));
  }

  private static Map<String, String> parameters(String driver, String query, Pool pool) {
    Map<String, String> parameters = new TreeMap<>();
    for (String pair : StringUtils.tokenizeToStringArray(query, "&")) {
      String[] parts = pair.split("=", 2);
      parameters.put(parts[0], decoded(driver, parts.length == 2 ? parts[1] : ""));
    }
    pool.properties().forEach((key, value) -> add(parameters, key.toString(), value.toString()));
    add(parameters, "user", pool.user());
    add(parameters, "password", pool.password());
    return parameters;
  }

  /** Drivers differ in which of two values they take. */
  private static void add(Map<String, String> parameters, String key, String value) {
    if (StringUtils.hasLength(value)
        && !parameters.computeIfAbsent(key, it -> value).equals(value)) {
      throw Refusal.of("the data source has two values for `" + key + "`, among its URL, its "
          + "account and its properties; remove one, or set snowmint.store");
    }
  }

  private static boolean isInMemory(Object source) {
    return Pool.is(source, "org.springframework.jdbc.datasource.embedded.EmbeddedDatabase")
        || Pool.of(source).filter(it -> IN_MEMORY.matcher(it.url()).matches()).isPresent();
  }

  /** MariaDB's driver takes a value as it is written, and only PostgreSQL's reads + as a space. */
  private static String decoded(String driver, String text) {
    try {
      return driver.equals("mariadb") ? text : URLDecoder.decode(
          driver.equals("mysql") ? text.replace("+", "%2B") : text, StandardCharsets.UTF_8);
    } catch (IllegalArgumentException e) {
      throw Refusal.of("the data source's URL has a `%` that starts no escape; write it as %25");
    }
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }

  private static SnowmintException unknown(String cause) {
    return Refusal.of("no store is named, and " + cause + ". Set snowmint.store to one that every "
        + "copy of the application shares, such as postgres://USER:PASSWORD@HOST/DATABASE, or "
        + "snowmint.client.urls to Snowmint servers. In a test, set snowmint.store=memory:");
  }
}
