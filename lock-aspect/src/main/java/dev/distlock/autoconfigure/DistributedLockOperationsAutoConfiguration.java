package dev.distlock.autoconfigure;

import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.ops.LockHealth;
import dev.distlock.internal.ops.LockMeters;
import dev.distlock.internal.ops.LockObservations;
import dev.distlock.internal.ops.LocksEndpoint;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adds observations, meters, the endpoint and health, each where its library is present. */
@AutoConfiguration(after = DistributedLockAutoConfiguration.class)
@ConditionalOnBean(LockRuntime.class)
public final class DistributedLockOperationsAutoConfiguration {

  private static final String HEALTH = "distributedlock";

  DistributedLockOperationsAutoConfiguration() {}

  @Bean
  LockHealth distributedLockHealth(LockRuntime runtime, DistributedLockProperties properties) {
    return new LockHealth(runtime, properties.redisTimeout());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ObservationRegistry.class)
  static class Observations {
    @Bean
    LockObservations distributedLockObservations(ObjectProvider<ObservationRegistry> registries) {
      return new LockObservations(registries);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class Meters {
    @Bean
    LockMeters distributedLockMeters(LockRuntime runtime) {
      return new LockMeters(runtime);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class Endpoint {
    @Bean
    @ConditionalOnAvailableEndpoint
    LocksEndpoint distributedLocksEndpoint(LockRuntime runtime) {
      return new LocksEndpoint(runtime);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
  static class Boot3Health {
    @Bean
    @ConditionalOnEnabledHealthIndicator(HEALTH)
    HealthIndicator distributedLockHealthIndicator(LockHealth health) {
      return () -> {
        LockHealth.Report report = health.check();
        return Health.status(report.status()).withDetails(report.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
  static class Boot4Health {
    @Bean
    @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator(
        HEALTH)
    org.springframework.boot.health.contributor.HealthIndicator distributedLockHealthIndicator(
        LockHealth health) {
      return () -> {
        LockHealth.Report report = health.check();
        return org.springframework.boot.health.contributor.Health.status(report.status())
            .withDetails(report.details())
            .build();
      };
    }
  }
}
