package io.snowmint.spring;

import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Member;
import java.util.EnumSet;
import java.util.stream.Stream;
import org.hibernate.engine.config.spi.ConfigurationService;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.AnnotationBasedGenerator;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.EventTypeSets;
import org.hibernate.generator.GeneratorCreationContext;
import org.hibernate.mapping.PersistentClass;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.util.ClassUtils;

/** Keys for Hibernate. They are known before the insert, so it can batch. */
final class HibernateKeys {
  /** The setting that leads Hibernate's generators to their own application's {@link Keys}. */
  private static final String SETTING = "snowmint.keys";

  private HibernateKeys() {}

  /** Hibernate would pass over the annotation in these places, and say nothing. */
  private static void checkPlaces(Class<?> entity) {
    Stream.<AccessibleObject[]>of(entity.getDeclaredFields(), entity.getDeclaredMethods())
        .flatMap(Stream::of).filter(it -> it.isAnnotationPresent(SnowmintId.class))
        .filter(it -> !it.isAnnotationPresent(Id.class)
            || it.isAnnotationPresent(GeneratedValue.class))
        .forEach(it -> {
          throw Refusal.of(entity.getName() + "." + ((Member) it).getName() + ": in JPA, "
              + "@SnowmintId must stand beside @Id, and with no @GeneratedValue");
        });
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({BeforeExecutionGenerator.class, AbstractEntityManagerFactoryBean.class})
  static class Setup {
    @Bean
    static BeanPostProcessor snowmintHibernateKeys(ObjectProvider<Keys> keys) {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            factory.getJpaPropertyMap().put(SETTING, keys.getObject().usedBy(name));
          }
          return bean;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          if (bean instanceof AbstractEntityManagerFactoryBean factory
              && factory.getPersistenceUnitInfo() != null) {
            ClassLoader loader = factory.getBeanClassLoader();
            factory.getPersistenceUnitInfo().getManagedClassNames().stream()
                .filter(it -> ClassUtils.isPresent(it, loader))
                .forEach(it -> checkPlaces(ClassUtils.resolveClassName(it, loader)));
          }
          return bean;
        }
      };
    }
  }

  /** Public only for Hibernate 6, which creates it by reflection. */
  public static final class Generator
      implements BeforeExecutionGenerator, AnnotationBasedGenerator<SnowmintId> {
    private static final long serialVersionUID = 1;

    private transient Key key;

    @Override
    public void initialize(SnowmintId annotation, Member member, GeneratorCreationContext context) {
      Object keys = context.getServiceRegistry().requireService(ConfigurationService.class)
          .getSettings().get(SETTING);
      PersistentClass mapped = context.getPersistentClass();
      Class<?> entity = mapped == null ? member.getDeclaringClass() : mapped.getMappedClass();
      if (keys == null) {
        throw Refusal.of(entity.getName() + "." + member.getName() + " has @SnowmintId, but its "
            + "Hibernate was not set up by the starter; import SnowmintAutoConfiguration, and "
            + "make the factory with a LocalContainerEntityManagerFactoryBean that is a bean");
      }
      key = ((Keys) keys).key(entity, member, annotation.value());
    }

    @Override
    public Object generate(
        SharedSessionContractImplementor session, Object entity, Object current, EventType event) {
      return key.isUnset(current) ? key.next() : current;
    }

    @Override
    public boolean allowAssignedIdentifiers() {
      return true;
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
      return EventTypeSets.INSERT_ONLY;
    }
  }
}
