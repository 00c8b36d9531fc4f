package dev.distlock.internal.redis.client;

import io.lettuce.core.RedisURI;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where the primaries are, for {@link LettuceDriver}. */
interface Topology {

  /** See {@link RedisDriver#route}. */
  @Nullable Object route(int slot);

  /** See {@link RedisDriver#refreshRoutes}. */
  CompletableFuture<?> refresh();

  RedisURI address(Object route);

  /** Returns a server to subscribe on. */
  RedisURI anyAddress();

  void close();
}
