package io.snowmint.spring;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.ContextualDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.ContextualSerializer;
import java.io.IOException;
import java.util.Collection;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** {@link PublicId} and {@link StringId} for Jackson 2. */
final class Jackson2Ids {
  private Jackson2Ids() {}

  private static JsonId idOf(BeanProperty property) {
    JavaType type = property.getType();
    JavaType item = type.isContainerType() ? type.getContentType() : type;
    return new JsonId(property.getName(), type.getRawClass(), item.getRawClass(),
        property.getAnnotation(PublicId.class));
  }

  static final class Writer extends JsonSerializer<Object> implements ContextualSerializer {
    private JsonId id;

    @Override
    public JsonSerializer<?> createContextual(SerializerProvider context, BeanProperty property) {
      Writer writer = new Writer();
      writer.id = idOf(property);
      return writer;
    }

    @Override
    public void serialize(Object value, JsonGenerator json, SerializerProvider context)
        throws IOException {
      if (value instanceof Collection<?> items) {
        json.writeStartArray();
        for (Object item : items) {
          serialize(item, json, context);
        }
        json.writeEndArray();
      } else {
        json.writeString(id.write(value, context.getAttribute(Keys.class)));
      }
    }
  }

  static final class Reader extends JsonDeserializer<Object> implements ContextualDeserializer {
    private JsonId id;

    @Override
    public JsonDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) {
      Reader reader = new Reader();
      reader.id = idOf(property);
      return reader;
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) throws IOException {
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

    private Object one(JsonParser json, DeserializationContext context) throws IOException {
      boolean isNumber = json.hasToken(JsonToken.VALUE_NUMBER_INT);
      if (!isNumber && !json.hasToken(JsonToken.VALUE_STRING)) {
        return context.handleUnexpectedToken(id.idType(), json);
      }
      try {
        return id.read(json.getText(), isNumber, context.getAttribute(Keys.class));
      } catch (IllegalArgumentException e) {
        throw context.weirdStringException(json.getText(), id.idType(), e.getMessage());
      }
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObjectMapper.class)
  static class Setup {
    @Bean
    static SimpleModule snowmintJackson2Module(Keys keys) {
      return new SimpleModule("snowmint") {
        private static final long serialVersionUID = 1;

        @Override
        public void setupModule(SetupContext context) {
          ObjectMapper mapper = context.getOwner();
          mapper.setDefaultAttributes(mapper.getSerializationConfig().getAttributes()
              .withSharedAttribute(Keys.class, keys));
        }
      };
    }
  }
}
