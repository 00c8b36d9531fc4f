package dev.distlock.autoconfigure;

import dev.distlock.autoconfigure.DistributedLockProperties.Store;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.RedisSettings;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LocalLockStore;
import dev.distlock.internal.store.LockStore;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The one choice of where the locks go. */
final class StoreConnections {

  private final DistributedLockProperties properties;

  /** Null for the local store. */
  private final @Nullable RedisConnectionFactory factory;

  /** Takes marked beans of any type, so that a misplaced mark is not passed over. */
  StoreConnections(
      DistributedLockProperties properties,
      @LockConnectionFactory ObjectProvider<Object> marked,
      ObjectProvider<RedisConnectionFactory> factories,
      ListableBeanFactory beans) {
    this.properties = properties;
    if (properties.store() == Store.LOCAL) {
      factory = null;
    } else {
      List<Object> own = marked.stream().toList();
      factory = own.isEmpty() ? onlyOrPrimary(factories, beans) : onlyMarked(own);
    }
  }

  private static RedisConnectionFactory onlyMarked(List<Object> marked) {
    if (marked.size() == 1 && marked.get(0) instanceof RedisConnectionFactory factory) {
      return factory;
    }
    throw refusal(
        "@LockConnectionFactory is on beans of the types %s. Put it on exactly one bean, a RedisConnectionFactory"
            .formatted(marked.stream().map(bean -> bean.getClass().getSimpleName()).toList()));
  }

  private static RedisConnectionFactory onlyOrPrimary(
      ObjectProvider<RedisConnectionFactory> factories, ListableBeanFactory beans) {
    List<String> names = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
    String unmarked =
        "None of the RedisConnectionFactory beans %s is marked @LockConnectionFactory"
            .formatted(names);
    RedisConnectionFactory usual = factories.getIfUnique();
    if (usual == null) {
      throw refusal(
          names.isEmpty()
              ? "There is no RedisConnectionFactory bean. Let Boot configure one from"
                  + " spring.data.redis.*, or set distributed-lock.store=local in tests"
              : unmarked + ". Mark the one that is to hold the locks");
    }
    if (names.size() > 1) {
      LogFactory.getLog(StoreConnections.class)
          .warn(unmarked + ", so the locks go to the primary one. Mark the one to hold them.");
    }
    return usual;
  }

  LockStore openStore(Clock clock, ThreadFactory threads) {
    if (factory == null) {
      return new LocalLockStore(clock);
    }
    var settings =
        new RedisSettings(
            properties.keyPrefix(),
            properties.redisTimeout(),
            properties.sessionTime(),
            properties.replicaAcks().orElse(0));
    try {
      return RedisLockStore.open(factory, settings, clock, threads);
    } catch (IllegalStateException unfit) {
      throw refusal(factory.getClass().getName() + " cannot hold locks. " + unfit.getMessage());
    }
  }

  /** Returns the factory, if Spring starts and stops it. */
  @Nullable Lifecycle lifecycle() {
    return factory instanceof Lifecycle lifecycle ? lifecycle : null;
  }

  private static RuntimeException refusal(String reason) {
    return DistributedLockProperties.refusal("store", "redis", reason);
  }
}
