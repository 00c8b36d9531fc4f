package dev.distlock.internal.redis.client;

import java.util.Optional;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * What the library needs of a connection factory to open connections of its own. It is a copy, so
 * it outlives a factory that {@code @RefreshScope} destroys.
 */
public sealed interface FactorySettings permits JedisSettings, LettuceSettings {

  /**
   * Reads the factory, or the present target of a scoped proxy. Empty if locks can only borrow its
   * connections.
   *
   * @throws IllegalStateException if the settings of a Lettuce or Jedis factory cannot be read
   */
  static Optional<FactorySettings> of(RedisConnectionFactory factory) {
    Object target = factory instanceof ScopedObject proxy ? proxy.getTargetObject() : factory;
    if (target instanceof JedisConnectionFactory jedis) {
      return Optional.of(new JedisSettings(jedis));
    }
    if (target instanceof LettuceConnectionFactory lettuce && LettuceSettings.hasAddress(lettuce)) {
      return Optional.of(new LettuceSettings(lettuce));
    }
    return Optional.empty();
  }

  Location location();
}
