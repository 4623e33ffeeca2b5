package io.snowmint.spring;

import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Writes an ID, or a collection of IDs, in the form that hides time and volume, and reads it back.
 *
 * <p>It works in JSON, path variables, request parameters and forms. A request with any other
 * text, a plain number included, is answered with 400.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER})
@JacksonAnnotationsInside
@JsonSerialize(using = Jackson2Ids.Writer.class)
@JsonDeserialize(using = Jackson2Ids.Reader.class)
@tools.jackson.databind.annotation.JsonSerialize(using = Jackson3Ids.Writer.class)
@tools.jackson.databind.annotation.JsonDeserialize(using = Jackson3Ids.Reader.class)
public @interface PublicId {
  /** The namespace, which must have a public prefix. */
  String value() default "default";
}
