package io.snowmint.spring;

import java.util.List;
import java.util.Objects;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.support.ConfigurableWebBindingInitializer;

/** Puts {@link PublicIdConversion} into Spring MVC and WebFlux. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ConfigurableWebBindingInitializer.class)
class WebConfiguration {
  private static final List<String> ADAPTERS = List.of(
      "org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter",
      "org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter");

  @Bean
  static BeanPostProcessor snowmintPublicIdConversion(ObjectProvider<Keys> keys) {
    List<Class<?>> adapters = ADAPTERS.stream().filter(it -> ClassUtils.isPresent(it, null))
        .<Class<?>>map(it -> ClassUtils.resolveClassName(it, null)).toList();
    return new AfterCreation<>(Object.class, (bean, name) -> {
      if (adapters.stream().anyMatch(it -> it.isInstance(bean))
          && new BeanWrapperImpl(bean).getPropertyValue("webBindingInitializer")
              instanceof ConfigurableWebBindingInitializer binding) {
        ConversionService plain = Objects.requireNonNullElseGet(
            binding.getConversionService(), DefaultConversionService::getSharedInstance);
        binding.setConversionService(new PublicIdConversion(plain, keys.getObject()));
      }
    });
  }
}
