package io.snowmint.spring;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ClassUtils;

/** How a data source connects. Any part but {@code properties} may be null. */
record Pool(String url, String user, String password, Properties properties, String catalog,
    String schema, String initSql) {

  /**
   * Looks through the wrappers that are known to change nothing. JDBC's own {@code unwrap} would
   * also look through those that route, and show whichever database is current.
   */
  static Object unwrap(Object source) {
    Object target = AopProxyUtils.getSingletonTarget(source);
    if (target != null) {
      return unwrap(target);
    }
    String type = source.getClass().getName();
    boolean isPlain =
        type.equals("org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy")
        || type.equals("org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy");
    return isPlain ? unwrap(((DelegatingDataSource) source).getTargetDataSource()) : source;
  }

  /** Returns nothing for a data source whose database cannot be known for sure. */
  static Optional<Pool> of(Object source) {
    if (is(source, "com.zaxxer.hikari.HikariDataSource")) {
      HikariDataSource it = (HikariDataSource) source;
      // Either of these comes before the URL.
      boolean usesUrl = it.getDataSource() == null && it.getDataSourceClassName() == null;
      return known(usesUrl ? it.getJdbcUrl() : null, it.getUsername(), it.getPassword(),
          it.getDataSourceProperties(), it.getCatalog(), it.getSchema(), it.getConnectionInitSql());
    }
    if (is(source, "com.alibaba.druid.pool.DruidDataSource")) {
      DruidDataSource it = (DruidDataSource) source;
      return known(it.getUrl(), it.getUsername(), it.getPassword(), it.getConnectProperties(),
          it.getDefaultCatalog(), null, String.join(";", it.getConnectionInitSqls()));
    }
    if (is(source, "org.springframework.jdbc.datasource.AbstractDriverBasedDataSource")) {
      AbstractDriverBasedDataSource it = (AbstractDriverBasedDataSource) source;
      return known(it.getUrl(), it.getUsername(), it.getPassword(), it.getConnectionProperties(),
          it.getCatalog(), it.getSchema(), null);
    }
    return Optional.empty();
  }

  /** By name, since the class may be absent. */
  static boolean is(Object source, String type) {
    ClassLoader loader = Pool.class.getClassLoader();
    return ClassUtils.isPresent(type, loader)
        && ClassUtils.resolveClassName(type, loader).isInstance(source);
  }

  private static Optional<Pool> known(String url, String user, String password,
      Properties properties, String catalog, String schema, String initSql) {
    Properties given = Objects.requireNonNullElseGet(properties, Properties::new);
    return Optional.ofNullable(url)
        .map(it -> new Pool(it.strip(), user, password, given, catalog, schema, initSql));
  }

  /** A record's own would show the password. */
  @Override
  public String toString() {
    return "Pool";
  }
}
