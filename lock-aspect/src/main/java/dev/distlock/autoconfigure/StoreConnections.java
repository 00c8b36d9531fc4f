package dev.distlock.autoconfigure;

import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * The one choice of where the locks go.
 *
 * @param factory null for the local store
 */
record StoreConnections(@Nullable RedisConnectionFactory factory) {

  /**
   * Returns the marked factory, or else the only or primary one.
   *
   * @param marked of any type, so that a misplaced mark is not passed over
   */
  static RedisConnectionFactory choose(
      ObjectProvider<Object> marked,
      ObjectProvider<RedisConnectionFactory> factories,
      ListableBeanFactory beans) {
    List<Object> own = marked.stream().toList();
    if (own.size() == 1 && own.get(0) instanceof RedisConnectionFactory factory) {
      return factory;
    }
    if (!own.isEmpty()) {
      throw refusal(
          "@LockConnectionFactory is on beans of the types %s. Put it on exactly one bean, a RedisConnectionFactory."
              .formatted(own.stream().map(bean -> bean.getClass().getSimpleName()).toList()));
    }
    List<String> names = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
    String unmarked =
        "None of the RedisConnectionFactory beans %s is marked @LockConnectionFactory"
            .formatted(names);
    RedisConnectionFactory usual = factories.getIfUnique();
    if (usual == null) {
      throw refusal(
          names.isEmpty()
              ? "There is no RedisConnectionFactory bean. Let Boot configure one from"
                  + " spring.data.redis.*, or set distributed-lock.store=local in tests."
              : unmarked + ". Mark the one that is to hold the locks.");
    }
    if (names.size() > 1) {
      LogFactory.getLog(StoreConnections.class)
          .warn(
              unmarked
                  + ", so the locks go to the primary one. Mark the one that is to hold them.");
    }
    return usual;
  }

  /** Returns the factory, if Spring starts and stops it. */
  @Nullable Lifecycle lifecycle() {
    return factory instanceof Lifecycle lifecycle ? lifecycle : null;
  }

  private static RuntimeException refusal(String reason) {
    return new InvalidConfigurationPropertyValueException(
        "distributed-lock.store", "redis", reason);
  }
}
