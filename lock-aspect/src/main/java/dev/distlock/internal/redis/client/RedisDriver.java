package dev.distlock.internal.redis.client;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What differs between Redis clients: how connections are made. No method blocks but close. */
public interface RedisDriver extends AutoCloseable {

  /**
   * Prefers connections of the library's own, made with the factory's settings.
   *
   * @throws IllegalStateException if the settings of a Lettuce or Jedis factory cannot be read
   */
  static RedisDriver of(RedisConnectionFactory factory, ThreadFactory threads) {
    FactorySettings settings = FactorySettings.of(factory).orElse(null);
    if (settings instanceof JedisSettings jedis) {
      return new JedisDriver(jedis, threads);
    }
    if (settings instanceof LettuceSettings lettuce) {
      return new LettuceDriver(lettuce, threads);
    }
    return new FactoryDriver(factory, threads);
  }

  Deployment deployment();

  /** Returns where connections go, which never changes; empty if only the factory knows. */
  default Optional<Location> location() {
    return Optional.empty();
  }

  /**
   * Makes later connections with these credentials, TLS settings and timeouts. The settings must be
   * for this driver's {@link #location}.
   */
  default void logInWith(FactorySettings newer) {}

  /**
   * Returns whether a link is one socket to one server. If not, the driver may reconnect, follow a
   * redirect or run a command twice without our knowing.
   */
  default boolean isDirect() {
    return true;
  }

  /** Returns whether the application lets its client find the primary through a replica. */
  default boolean readsFromReplicas() {
    return false;
  }

  /** Returns whether to reach a cluster's nodes by the host names that they announce. */
  default boolean dialsHostNames() {
    return true;
  }

  /** Returns how long the application lets a connection take; zero if that is not known. */
  default Duration connectTimeout() {
    return Duration.ZERO;
  }

  /** Connects to a server or a sentinel, within the application's connect timeout. */
  CompletableFuture<RedisLink> connect(Address server);

  /** Like {@link #connect}, for a link that is to {@linkplain RedisLink#subscribe subscribe}. */
  default CompletableFuture<RedisLink> connectToSubscribe(Address server) {
    return connect(server);
  }

  @Override
  void close();
}
