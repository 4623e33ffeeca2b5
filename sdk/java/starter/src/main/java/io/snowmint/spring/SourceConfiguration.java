package io.snowmint.spring;

import io.snowmint.Mint;
import io.snowmint.Settings;
import io.snowmint.api.IdSource;
import io.snowmint.api.SnowmintException;
import io.snowmint.client.Client;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** The {@link IdSource}, unless the application has its own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnMissingBean(IdSource.class)
class SourceConfiguration {
  static final String MINT = "snowmint";
  static final String CLIENT = "snowmintClient";

  private static final Log LOG = LogFactory.getLog(SourceConfiguration.class);

  @Bean(CLIENT)
  @Conditional(HasServers.class)
  Client client(SnowmintProperties properties, ObjectProvider<SslBundles> bundles) {
    if (Stream.of(properties.store(), properties.username(), properties.password())
        .anyMatch(StringUtils::hasText)) {
      throw Refusal.of("both snowmint.client.urls and a store or its account are set, and IDs from "
          + "the two may be the same; remove one, or set it to nothing");
    }
    if (!properties.settings().isEmpty()
        || properties.namespaces().values().stream().anyMatch(it -> !it.settings().isEmpty())) {
      throw Refusal.of("`settings` have no effect beside snowmint.client.urls; remove them, and "
          + "give them to the servers");
    }
    SnowmintProperties.Servers servers = properties.client();
    Client.Builder builder =
        Client.builder(servers.urls().toArray(String[]::new)).timeout(servers.timeout());
    if (StringUtils.hasText(servers.token())) {
      builder.token(servers.token());
    }
    if (StringUtils.hasText(servers.sslBundle())) {
      builder.sslContext(bundles.getObject().getBundle(servers.sslBundle()).createSslContext());
    }
    return builder.build();
  }

  /** After migrations, which may create the schema, and refuse one that has tables already. */
  @Bean(MINT)
  @ConditionalOnMissingBean(IdSource.class)
  @DependsOnDatabaseInitialization
  Mint mint(SnowmintProperties properties, ListableBeanFactory beans) {
    Settings settings = new Settings();
    properties.settings().forEach((key, value) -> settings.set(dashed(key), value));
    properties.namespaces().forEach((name, namespace) ->
        namespace.settings().forEach((key, value) -> settings.set(name, dashed(key), value)));
    String url = storeUrl(properties, beans);
    settings.login(orNull(properties.username()), orNull(properties.password()));
    Mint mint;
    try {
      mint = Mint.open(url, settings);
    } catch (SnowmintException e) {
      throw properties.store() != null ? e : Refusal.about("opening the application's database as "
          + "the store (snowmint.store names another)", e);
    }
    if (url.strip().equals(ApplicationDatabase.MEMORY)) {
      LOG.warn("Snowmint's store is in memory, which is for tests: other processes, and this one "
          + "after a restart, will issue the same IDs");
    } else {
      LOG.info("Snowmint's store is " + mint.health().storeAddress());
    }
    return mint;
  }

  private static String storeUrl(SnowmintProperties properties, ListableBeanFactory beans) {
    if (StringUtils.hasText(properties.store())) {
      return properties.store();
    }
    // A copy that lacks a variable must not turn to another store than the rest.
    if (properties.store() != null || properties.client().urls() != null) {
      throw Refusal.of((properties.store() == null ? "snowmint.client.urls" : "snowmint.store")
          + " is empty; give it a value, or remove it to use the application's database");
    }
    if (Stream.of(properties.username(), properties.password(), properties.client().token())
        .anyMatch(StringUtils::hasText)) {
      throw Refusal.of("an account or a token is set under `snowmint`, but neither snowmint.store "
          + "nor snowmint.client.urls; set one, or remove it to use the application's database");
    }
    return ApplicationDatabase.url(beans.getBeansOfType(DataSource.class),
        beans.getBeanNamesForType(SliceConfiguration.class, false, false).length > 0);
  }

  /** Boot leaves a map's keys as they were written, and makes a variable's {@code _} a dot. */
  private static String dashed(String key) {
    return key.replaceAll("(?<=[a-z])(?=[A-Z])|[._]", "-").toLowerCase(Locale.ROOT);
  }

  private static String orNull(String text) {
    return StringUtils.hasLength(text) ? text : null;
  }

  /** Not {@code ConditionalOnProperty}, which does not see a list. */
  static final class HasServers implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !Binder.get(context.getEnvironment())
          .bind("snowmint.client.urls", Bindable.listOf(String.class)).orElse(List.of()).isEmpty();
    }
  }
}
