package io.snowmint.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code snowmint}.
 *
 * @param store URL of the store, which all copies of the application must share, or "memory:" for
 *     tests. Defaults to the application's database.
 * @param username Account for a store that is given as a JDBC URL.
 * @param password Password for a store that is given as a JDBC URL.
 * @param settings Node settings for all namespaces, named as in the snowmint command.
 * @param namespaces Namespaces to create at the start, and their own settings. Write a name with a
 *     dot or a colon as "[shop.orders]".
 */
@ConfigurationProperties("snowmint")
record SnowmintProperties(
    String store,
    String username,
    String password,
    @DefaultValue Servers client,
    @DefaultValue Map<String, String> settings,
    @DefaultValue Map<String, NamespaceProperties> namespaces,
    @DefaultValue MybatisPlus mybatisPlus) {

  /** A record's own would show the secrets. */
  @Override
  public String toString() {
    return "SnowmintProperties";
  }

  /**
   * Servers, in place of the embedded library.
   *
   * @param urls URLs of Snowmint servers that share one store, to use in place of the embedded
   *     library.
   * @param token Secret of the token, for servers that have tokens.
   * @param timeout How long a call may wait, over all its tries.
   * @param sslBundle Name of the SSL bundle to use in place of the JVM's trust store.
   */
  record Servers(
      List<String> urls, String token, @DefaultValue("10s") Duration timeout, String sslBundle) {

    @Override
    public String toString() {
      return "Servers";
    }
  }

  /**
   * Keys that MyBatis-Plus would assign.
   *
   * @param namespace Namespace of IdWorker, and of each ASSIGN_ID key that names none itself.
   */
  record MybatisPlus(@DefaultValue("default") String namespace) {}
}
