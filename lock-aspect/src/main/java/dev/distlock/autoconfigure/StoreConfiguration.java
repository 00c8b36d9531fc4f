package dev.distlock.autoconfigure;

import dev.distlock.autoconfigure.DistributedLockProperties.Store;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.RedisSettings;
import dev.distlock.internal.store.LocalLockStore;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Runs the engine on the store that the settings choose. */
@Configuration(proxyBeanMethods = false)
@Import(LocalStoreConfiguration.class)
class StoreConfiguration {
  @Bean
  StoreConnections distributedLockConnections(
      DistributedLockProperties properties,
      @LockConnectionFactory ObjectProvider<Object> marked,
      ObjectProvider<RedisConnectionFactory> factories,
      ListableBeanFactory beans) {
    return new StoreConnections(
        properties.store() == Store.LOCAL
            ? null
            : StoreConnections.choose(marked, factories, beans));
  }

  @Bean
  LockRuntime distributedLockRuntime(
      ApplicationContext context,
      DistributedLockProperties properties,
      StoreConnections connections) {
    RedisConnectionFactory factory = connections.factory();
    if (factory == null) {
      return new LockRuntime(
          context, (clock, threads) -> new LocalLockStore(clock), properties.redisTimeout());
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
