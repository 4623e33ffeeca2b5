package io.snowmint.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator and the metrics. Boot 4 moved the classes for health. */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  @ConditionalOnEnabledHealthIndicator("snowmint")
  static class Boot3 {
    @Bean
    @ConditionalOnMissingBean(name = "snowmintHealthIndicator")
    HealthIndicator snowmintHealthIndicator(Keys keys, SnowmintProperties properties) {
      return () -> {
        HealthReport report = HealthReport.of(keys, properties);
        return Health.status(report.status()).withDetails(report.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
  @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator(
      "snowmint")
  static class Boot4 {
    @Bean
    @ConditionalOnMissingBean(name = "snowmintHealthIndicator")
    org.springframework.boot.health.contributor.HealthIndicator snowmintHealthIndicator(
        Keys keys, SnowmintProperties properties) {
      return () -> {
        HealthReport report = HealthReport.of(keys, properties);
        return org.springframework.boot.health.contributor.Health.status(report.status())
            .withDetails(report.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class Micrometer {
    @Bean
    MintMetrics snowmintMetrics(Keys keys) {
      return new MintMetrics(keys);
    }
  }
}
