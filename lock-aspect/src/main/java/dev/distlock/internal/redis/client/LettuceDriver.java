package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.netty.util.Timeout;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens the library's own Lettuce connections, with the addresses, credentials and TLS of the
 * application's client. They neither reconnect nor resend, and the application's slow commands and
 * {@code MULTI} cannot reach them.
 */
final class LettuceDriver implements RedisDriver {

  private final LettuceLoop loop;
  private final RedisClient client;
  private final Topology topology;
  private final Duration timeout;

  /** Returns null unless the factory is Lettuce's and its client knows where Redis is. */
  static @Nullable RedisDriver of(
      RedisConnectionFactory factory, Duration timeout, ThreadFactory threads) {
    if (!(factory instanceof LettuceConnectionFactory lettuce)) {
      return null;
    }
    AbstractRedisClient theirs = lettuce.getRequiredNativeClient();
    List<RedisURI> seeds = seedsOf(theirs);
    RedisURI first = seeds.get(0);
    // A static replica list leaves the client without an address.
    boolean addressed =
        first.getHost() != null || first.getSocket() != null || !first.getSentinels().isEmpty();
    return addressed ? new LettuceDriver(theirs, seeds, timeout, threads) : null;
  }

  /** Lettuce has no accessor for these, and connecting without them blocks and cannot time out. */
  @SuppressWarnings("unchecked")
  private static List<RedisURI> seedsOf(AbstractRedisClient client) {
    DirectFieldAccessor fields = new DirectFieldAccessor(client);
    return client instanceof RedisClusterClient
        ? (List<RedisURI>) requireNonNull(fields.getPropertyValue("initialUris"))
        : List.of((RedisURI) requireNonNull(fields.getPropertyValue("redisURI")));
  }

  private LettuceDriver(
      AbstractRedisClient theirs, List<RedisURI> seeds, Duration timeout, ThreadFactory threads) {
    this.timeout = timeout;
    loop = new LettuceLoop(theirs.getResources(), threads);
    client = RedisClient.create(loop.resources());
    client.setOptions(
        theirs
            .getOptions()
            .mutate()
            .autoReconnect(false)
            .timeoutOptions(TimeoutOptions.create())
            .build());
    topology =
        theirs instanceof RedisClusterClient cluster
            ? new ClusterTopology(cluster, loop.resources(), seeds, timeout)
            : new SinglePrimary(seeds.get(0), timeout);
  }

  @Override
  public boolean isCluster() {
    return topology instanceof ClusterTopology;
  }

  @Override
  public boolean mayResend() {
    return false;
  }

  @Override
  public boolean canAwaitReplicas() {
    return true;
  }

  @Override
  public @Nullable Object route(int slot) {
    return topology.route(slot);
  }

  @Override
  public CompletableFuture<?> refreshRoutes() {
    return topology.refresh();
  }

  @Override
  public CompletableFuture<RedisLink> connect(Object route) {
    return CompletableFuture.completedFuture(route)
        .thenCompose(to -> client.connectAsync(ByteArrayCodec.INSTANCE, topology.address(to)))
        .thenApply(connection -> new LettuceLink(connection, loop));
  }

  @Override
  public CompletableFuture<Connection> subscribe(byte[] channel, Consumer<byte[]> listener) {
    return CompletableFuture.completedFuture(topology)
        .thenCompose(
            known -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, known.anyAddress()))
        .thenCompose(connection -> subscribe(connection, channel, listener));
  }

  private CompletableFuture<Connection> subscribe(
      StatefulRedisPubSubConnection<byte[], byte[]> connection,
      byte[] channel,
      Consumer<byte[]> listener) {
    connection.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(byte[] from, byte[] message) {
            listener.accept(message);
          }
        });
    Connection subscription = new LettuceLink(connection, loop);
    // Closing fails the command, so that a silent server does not hold up the next attempt.
    Timeout silence =
        loop.resources()
            .timer()
            .newTimeout(due -> subscription.close(), timeout.toMillis(), MILLISECONDS);
    return connection
        .async()
        .subscribe(channel)
        .toCompletableFuture()
        .thenApply(subscribed -> subscription)
        .whenComplete(
            (subscribed, failure) -> {
              silence.cancel();
              if (failure != null) {
                subscription.close();
              }
            });
  }

  @Override
  public void close() {
    topology.close();
    // The client holds nothing but connections, which end with their thread.
    loop.close();
  }
}
