package io.snowmint.spring;

import java.util.Collection;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperBuilder;
import tools.jackson.databind.module.SimpleModule;

/** {@link PublicId} and {@link StringId} for Jackson 3, which shares no type with Jackson 2. */
final class Jackson3Ids {
  private Jackson3Ids() {}

  private static JsonId idOf(BeanProperty property) {
    JavaType type = property.getType();
    JavaType item = type.isContainerType() ? type.getContentType() : type;
    return new JsonId(property.getName(), type.getRawClass(), item.getRawClass(),
        property.getAnnotation(PublicId.class));
  }

  static final class Writer extends ValueSerializer<Object> {
    private JsonId id;

    @Override
    public ValueSerializer<?> createContextual(
        SerializationContext context, BeanProperty property) {
      Writer writer = new Writer();
      writer.id = idOf(property);
      return writer;
    }

    @Override
    public void serialize(Object value, JsonGenerator json, SerializationContext context) {
      if (value instanceof Collection<?> items) {
        json.writeStartArray();
        items.forEach(item -> serialize(item, json, context));
        json.writeEndArray();
      } else {
        json.writeString(id.write(value, context.getAttribute(Keys.class)));
      }
    }
  }

  static final class Reader extends ValueDeserializer<Object> {
    private JsonId id;

    @Override
    public ValueDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) {
      Reader reader = new Reader();
      reader.id = idOf(property);
      return reader;
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) {
      if (!id.isCollection()) {
        return one(json, context);
      }
      if (!json.isExpectedStartArrayToken()) {
        return context.handleUnexpectedToken(id.type(), json);
      }
      Collection<Object> ids = id.newCollection();
      while (json.nextToken() != JsonToken.END_ARRAY) {
        ids.add(json.hasToken(JsonToken.VALUE_NULL) ? null : one(json, context));
      }
      return ids;
    }

    @Override
    public Object getNullValue(DeserializationContext context) {
      return id.absent();
    }

    @Override
    public Object getAbsentValue(DeserializationContext context) {
      return id.absent();
    }

    private Object one(JsonParser json, DeserializationContext context) {
      boolean isNumber = json.hasToken(JsonToken.VALUE_NUMBER_INT);
      if (!isNumber && !json.hasToken(JsonToken.VALUE_STRING)) {
        return context.handleUnexpectedToken(id.idType(), json);
      }
      try {
        return id.read(json.getString(), isNumber, context.getAttribute(Keys.class));
      } catch (IllegalArgumentException e) {
        throw context.weirdStringException(json.getString(), id.idType(), e.getMessage());
      }
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MapperBuilder.class)
  static class Setup {
    @Bean
    static SimpleModule snowmintJackson3Module(Keys keys) {
      return new SimpleModule("snowmint") {
        private static final long serialVersionUID = 1;

        @Override
        public void setupModule(SetupContext context) {
          MapperBuilder<?, ?> mapper = (MapperBuilder<?, ?>) context.getOwner();
          mapper.defaultAttributes(
              mapper.defaultAttributes().withSharedAttribute(Keys.class, keys));
        }
      };
    }
  }
}
