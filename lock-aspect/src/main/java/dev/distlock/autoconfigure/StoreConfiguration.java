package dev.distlock.autoconfigure;

import dev.distlock.internal.lifecycle.LockRuntime;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Runs the engine on the store that the settings choose. */
@Configuration(proxyBeanMethods = false)
@Import({StoreConnections.class, LocalStoreConfiguration.class})
class StoreConfiguration {
  @Bean
  LockRuntime distributedLockRuntime(
      ConfigurableApplicationContext context,
      DistributedLockProperties properties,
      StoreConnections connections) {
    return new LockRuntime(context, connections::openStore, properties.redisTimeout());
  }
}
