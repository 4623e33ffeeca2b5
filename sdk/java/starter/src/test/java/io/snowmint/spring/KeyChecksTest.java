package io.snowmint.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import io.snowmint.Mint;
import io.snowmint.api.IdSource;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** Keys that must be refused, in factories that the application builds itself. */
class KeyChecksTest {
  private static final DataSource H2 = new DriverManagerDataSource("jdbc:h2:mem:checks");

  @Test
  void jpaRefusesIntegerKeysOnSnowflakes() {
    Apps.assertRefused(jpa(Narrow.class), "Narrow.id", "32 bits", "`default`");
  }

  @Test
  void jpaRefusesTheAnnotationWhereItWouldBePassedOver() {
    Apps.assertRefused(jpa(NoKey.class), "NoKey.number", "@Id");
    Apps.assertRefused(jpa(TwoGenerators.class), "TwoGenerators.id", "@GeneratedValue");
  }

  @Test
  void mybatisRefusesIntegerKeysOnSnowflakes() {
    Apps.assertRefused(Apps.inMemory().withBean(SqlSessionFactory.class, () -> {
      var configuration = new org.apache.ibatis.session.Configuration();
      configuration.addMapper(Narrows.class);
      return new SqlSessionFactoryBuilder().build(configuration);
    }), "Narrow.id", "32 bits");
  }

  @Test
  void mybatisPlusRefusesIntegerKeysThatItWouldAssign() {
    Apps.assertRefused(plus(Apps.inMemory()), "Assigned.id", "32 bits", "IdType");
  }

  @Test
  void dataJdbcRefusesIntegerKeysOnSnowflakes() {
    Apps.assertRefused(Apps.inMemory().withBean(JdbcMappingContext.class, () -> {
      JdbcMappingContext context = new JdbcMappingContext();
      context.setInitialEntitySet(Set.of(Narrow.class));
      return context;
    }), "Narrow.id", "32 bits");
  }

  @Test
  void anIntegerKeyIsNeverCutDown() {
    Apps.inMemory("snowmint.namespaces.n.kind=counter", "snowmint.namespaces.n.start=2147483647")
        .run(context -> {
          Key key = context.getBean(Keys.class)
              .key(Narrow.class, Narrow.class.getDeclaredField("id"), "n");
          assertThat(key.next()).isEqualTo(Integer.MAX_VALUE);
          assertThatThrownBy(key::next).hasMessageContainingAll("Narrow.id", "2147483648");
        });
  }

  @Test
  void unknownNamespacesAndSerialsAreRefused() {
    Apps.assertRefused(plus(Apps.inMemory("snowmint.mybatis-plus.namespace=typo")),
        "Assigned.id", "`typo`", "snowmint.namespaces");
    Apps.assertRefused(plus(Apps.inMemory("snowmint.mybatis-plus.namespace=s",
        "snowmint.namespaces.s.kind=serial", "snowmint.namespaces.s.pattern={n:6}")),
        "is a serial");
  }

  @Test
  void theApplicationsOwnIdentifierGeneratorKeepsItsKeys() {
    IdentifierGenerator own = entity -> 7;
    plus(Apps.inMemory().withBean(IdentifierGenerator.class, () -> own)).run(context ->
        assertThat(context).getBean(IdentifierGenerator.class).isSameAs(own));
  }

  @Test
  void theSourceMayDependOnMappersWithNoCycle() {
    plus(Apps.with("snowmint.mybatis-plus.namespace=n", "snowmint.namespaces.n.kind=counter"))
        .withBean(IdSource.class, () -> Mint.open("memory:"), it -> it.setDependsOn("plus"))
        .run(context -> assertThat(IdWorker.getId()).isOne());
  }

  private static ApplicationContextRunner plus(ApplicationContextRunner app) {
    return app.withBean("plus", SqlSessionFactory.class, () -> {
      MybatisConfiguration configuration = new MybatisConfiguration();
      configuration.addMapper(AssignedRows.class);
      return new MybatisSqlSessionFactoryBuilder().build(configuration);
    });
  }

  private static ApplicationContextRunner jpa(Class<?> entity) {
    return Apps.inMemory().withBean(LocalContainerEntityManagerFactoryBean.class, () -> {
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(H2);
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setManagedTypes(PersistenceManagedTypes.of(entity.getName()));
      return factory;
    });
  }

  @Entity
  static class Narrow {
    @Id
    @SnowmintId
    Integer id;
  }

  @Entity
  static class NoKey {
    @Id
    Long id;

    @SnowmintId
    Long number;
  }

  @Entity
  static class TwoGenerators {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    @SnowmintId
    Long id;
  }

  interface Narrows {
    @Insert("INSERT INTO narrow VALUES (#{list[0].id})")
    void add(List<Narrow> rows);
  }

  static class Assigned {
    int id;
  }

  interface AssignedRows extends BaseMapper<Assigned> {}
}
