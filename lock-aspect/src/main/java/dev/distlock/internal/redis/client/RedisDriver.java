package dev.distlock.internal.redis.client;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** What differs between Redis clients: how connections are made. No method blocks but close. */
public interface RedisDriver extends AutoCloseable {

  static RedisDriver of(RedisConnectionFactory factory, Duration timeout, ThreadFactory threads) {
    RedisDriver lettuce =
        ClassUtils.isPresent("io.lettuce.core.RedisClient", RedisDriver.class.getClassLoader())
            ? LettuceDriver.of(factory, timeout, threads)
            : null;
    return lettuce != null ? lettuce : new FactoryDriver(factory, threads);
  }

  boolean isCluster();

  /** Returns whether a command may run twice without our knowing. */
  boolean mayResend();

  /** Returns whether a link is one socket, as {@code WAIT} requires. */
  boolean canAwaitReplicas();

  /** Names the link that serves a slot; null while that is unknown. */
  @Nullable Object route(int slot);

  /** Learns the routes again, unless that is under way. */
  CompletableFuture<?> refreshRoutes();

  CompletableFuture<RedisLink> connect(Object route);

  /** Subscribes on a connection of its own. The listener must not block. */
  CompletableFuture<Connection> subscribe(byte[] channel, Consumer<byte[]> listener);

  @Override
  void close();

  /** Once closed or broken, it is not used again. */
  interface Connection {
    boolean isOpen();

    /** Does not block. */
    void close();
  }
}
