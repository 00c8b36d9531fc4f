package dev.distlock.internal.redis.client;

import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A fixed address, or sentinels that are asked for the primary at each connect. */
final class SinglePrimary implements Topology {

  private final RedisURI uri;
  private final Duration timeout;
  private final AtomicInteger connects = new AtomicInteger();

  SinglePrimary(RedisURI uri, Duration timeout) {
    this.uri = uri;
    this.timeout = timeout;
  }

  @Override
  public Object route(int slot) {
    return this;
  }

  @Override
  public CompletableFuture<?> refresh() {
    return CompletableFuture.completedFuture(this);
  }

  @Override
  public RedisURI address(Object route) {
    return anyAddress();
  }

  @Override
  public RedisURI anyAddress() {
    RedisURI.Builder copy = RedisURI.builder(uri).withTimeout(timeout);
    List<RedisURI> sentinels = new ArrayList<>(uri.getSentinels());
    // Begin with another each time, so that a silent or outdated sentinel costs one attempt.
    Collections.rotate(sentinels, -connects.getAndIncrement());
    for (RedisURI sentinel : sentinels) {
      copy.withSentinelMasterId(uri.getSentinelMasterId());
      copy.withSentinel(RedisURI.builder(sentinel).build());
    }
    return copy.build();
  }

  @Override
  public void close() {}
}
