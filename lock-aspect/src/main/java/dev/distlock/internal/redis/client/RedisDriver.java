package dev.distlock.internal.redis.client;

import java.lang.reflect.InaccessibleObjectException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.BeansException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** What differs between Redis clients: how connections are made. No method blocks but close. */
public interface RedisDriver extends AutoCloseable {

  /** Prefers connections of the library's own, made with the factory's settings. */
  static RedisDriver of(RedisConnectionFactory factory, ThreadFactory threads) {
    ClassLoader loader = RedisDriver.class.getClassLoader();
    RedisDriver own = null;
    try {
      if (ClassUtils.isPresent("io.lettuce.core.RedisClient", loader)) {
        own = LettuceDriver.of(factory, threads);
      }
      if (own == null && ClassUtils.isPresent("redis.clients.jedis.Jedis", loader)) {
        own = JedisDriver.of(factory, threads);
      }
    } catch (BeansException | InaccessibleObjectException unreadable) {
      // The settings are private fields, which a later driver may rename.
      LogFactory.getLog(RedisDriver.class)
          .warn(
              "Locks borrow the factory's connections, as its settings cannot be read: "
                  + unreadable);
    }
    return own != null ? own : new FactoryDriver(factory, threads);
  }

  Deployment deployment();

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

  /** Returns how long the application lets a connection take; zero if that is not known. */
  default Duration connectTimeout() {
    return Duration.ZERO;
  }

  /** Returns how long a new connection may still go to where the address used to lead. */
  default Duration dnsCacheTime() {
    return Duration.ZERO;
  }

  /** Completes or fails within the application's connect timeout. */
  CompletableFuture<RedisLink> connect(Address server);

  /** Like {@link #connect}, but a sentinel has credentials of its own. */
  CompletableFuture<RedisLink> connectToInformant(Address informant);

  /** Subscribes on a connection of its own. The listener must not block. */
  CompletableFuture<Connection> subscribe(
      Address server, byte[] channel, Consumer<byte[]> listener);

  @Override
  void close();

  /** Once closed or broken, it is not used again. */
  interface Connection {
    boolean isOpen();

    /** Does not block. */
    void close();
  }
}
