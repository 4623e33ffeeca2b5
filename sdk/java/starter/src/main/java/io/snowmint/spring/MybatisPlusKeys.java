package io.snowmint.spring;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.config.GlobalConfig;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import java.lang.reflect.Field;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ReflectionUtils;

/**
 * Stands in for MyBatis-Plus's own generator. {@link MybatisKeys} fills the {@code ASSIGN_ID} keys,
 * since MyBatis-Plus would pass over a {@code long} and cut down an {@code Integer}.
 */
final class MybatisPlusKeys implements IdentifierGenerator, MybatisKeys.Extension {
  private static final Log LOG = LogFactory.getLog(MybatisPlusKeys.class);

  private final Keys keys;
  private final String namespace;

  private MybatisPlusKeys(Keys keys, String namespace) {
    this.keys = keys;
    this.namespace = namespace;
  }

  /** For {@code IdWorker}, which may be given an entity. */
  @Override
  public Long nextId(Object entity) {
    TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
    Field key = table == null || !table.havePK() ? null
        : ReflectionUtils.findField(entity.getClass(), table.getKeyProperty());
    SnowmintId annotation = key == null ? null : Key.annotationOf(key);
    return keys.source().generator(annotation == null ? namespace : annotation.value()).nextId();
  }

  @Override
  public MybatisKeys.AssignedKeys join(SqlSessionFactory factory) {
    if (!(factory.getConfiguration() instanceof MybatisConfiguration configuration)) {
      return (entity, field) -> null;
    }
    // A factory that the application builds itself does not look for the bean.
    GlobalConfig global = GlobalConfigUtils.getGlobalConfig(configuration);
    if (global.getIdentifierGenerator() instanceof DefaultIdentifierGenerator) {
      global.setIdentifierGenerator(this);
      IdWorker.setIdentifierGenerator(this);
    }
    if (global.getIdentifierGenerator() != this) {
      warnOfOwnGenerator();
      return (entity, field) -> null;
    }
    return (entity, field) -> {
      TableInfo table = TableInfoHelper.getTableInfo(entity);
      return table != null && table.getIdType() == IdType.ASSIGN_ID
          && field.getName().equals(table.getKeyProperty()) ? namespace : null;
    };
  }

  private static void warnOfOwnGenerator() {
    LOG.warn("MyBatis-Plus has an IdentifierGenerator of the application's own, so only keys with "
        + "@SnowmintId are Snowmint's. Remove it to have Snowmint assign the others");
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(IdentifierGenerator.class)
  static class Setup {
    Setup(ListableBeanFactory beans) {
      if (beans.getBeanNamesForType(MybatisPlusKeys.class, false, false).length == 0) {
        warnOfOwnGenerator();
      }
    }

    @Bean
    @ConditionalOnMissingBean(IdentifierGenerator.class)
    static MybatisPlusKeys snowmintIdentifierGenerator(Keys keys, SnowmintProperties properties) {
      return new MybatisPlusKeys(keys, properties.mybatisPlus().namespace());
    }
  }
}
