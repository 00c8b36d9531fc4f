package dev.distlock.autoconfigure;

import dev.distlock.autoconfigure.DistributedLockProperties.Store;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.RedisSettings;
import dev.distlock.internal.store.LocalLockStore;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Runs the engine on the store that the settings choose. */
@Configuration(proxyBeanMethods = false)
class StoreConfiguration {
  @Bean
  LockRuntime distributedLockRuntime(
      ApplicationContext context,
      DistributedLockProperties properties,
      ObjectProvider<RedisConnectionFactory> factories) {
    if (properties.store() == Store.LOCAL) {
      return new LockRuntime(
          context, (clock, threads) -> new LocalLockStore(clock), properties.redisTimeout());
    }
    RedisConnectionFactory factory = factories.getIfAvailable();
    if (factory == null) {
      throw new InvalidConfigurationPropertyValueException(
          "distributed-lock.store",
          "redis",
          "There is no RedisConnectionFactory bean. Let Boot configure one from"
              + " spring.data.redis.*, or set distributed-lock.store=local in tests.");
    }
    var settings =
        new RedisSettings(
            properties.keyPrefix(),
            properties.redisTimeout(),
            properties.sessionTime(),
            properties.replicaAcks().orElse(0));
    return new LockRuntime(
        context,
        (clock, threads) -> {
          try {
            return RedisLockStore.open(factory, settings, clock, threads);
          } catch (IllegalStateException refused) {
            throw new UnfitFactoryException(factory, refused);
          }
        },
        properties.redisTimeout());
  }
}
