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
 * Writes an ID, or a collection of IDs, as decimal strings in JSON, and reads it back.
 *
 * <p>JavaScript rounds a number above 2^53 - 1, so such a number is refused unless it is in quotes.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER})
@JacksonAnnotationsInside
@JsonSerialize(using = Jackson2Ids.Writer.class)
@JsonDeserialize(using = Jackson2Ids.Reader.class)
@tools.jackson.databind.annotation.JsonSerialize(using = Jackson3Ids.Writer.class)
@tools.jackson.databind.annotation.JsonDeserialize(using = Jackson3Ids.Reader.class)
public @interface StringId {}
