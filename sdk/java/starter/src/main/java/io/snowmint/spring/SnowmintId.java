package io.snowmint.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Fills this key from a namespace when its entity is inserted, unless it is set already.
 *
 * <p>It works with JPA, MyBatis, MyBatis-Plus and Spring Data JDBC. The key is a {@code long},
 * {@code Long}, {@code String}, {@code BigInteger} or {@code BigDecimal}. An {@code int} or
 * {@code Integer} needs a segment or counter namespace.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
@IdGeneratorType(HibernateKeys.Generator.class)
public @interface SnowmintId {
  /** The namespace. */
  String value() default "default";
}
