package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.redis.client.Deployment.Kind;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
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
  private final Deployment deployment;
  private final RedisURI template;
  private final boolean readsFromReplicas;
  private final Duration timeout;

  /** Returns null unless the factory is Lettuce's and its client knows where Redis is. */
  static @Nullable RedisDriver of(RedisConnectionFactory factory, ThreadFactory threads) {
    if (!(factory instanceof LettuceConnectionFactory lettuce)) {
      return null;
    }
    AbstractRedisClient theirs = lettuce.getRequiredNativeClient();
    List<RedisURI> seeds = seedsOf(theirs);
    RedisURI first = seeds.get(0);
    // A static replica list leaves the client without an address.
    boolean addressed =
        first.getHost() != null || first.getSocket() != null || !first.getSentinels().isEmpty();
    return addressed ? new LettuceDriver(lettuce, seeds, threads) : null;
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
      LettuceConnectionFactory factory, List<RedisURI> seeds, ThreadFactory threads) {
    AbstractRedisClient theirs = factory.getRequiredNativeClient();
    timeout = theirs.getOptions().getSocketOptions().getConnectTimeout();
    template = seeds.get(0);
    readsFromReplicas = factory.getClientConfiguration().getReadFrom().isPresent();
    loop = new LettuceLoop(theirs.getResources(), threads);
    client = RedisClient.create(loop.resources());
    client.setOptions(
        theirs
            .getOptions()
            .mutate()
            .autoReconnect(false)
            .timeoutOptions(TimeoutOptions.create())
            .build());
    if (theirs instanceof RedisClusterClient) {
      deployment = new Deployment(Kind.CLUSTER, addressesOf(seeds), "");
    } else if (template.getSentinels().isEmpty()) {
      deployment = Deployment.ONE_ADDRESS;
    } else {
      String name = template.getSentinelMasterId();
      deployment = new Deployment(Kind.SENTINEL, addressesOf(template.getSentinels()), name);
    }
  }

  private static List<Address> addressesOf(List<RedisURI> uris) {
    return uris.stream().map(uri -> new Address(uri.getHost(), uri.getPort())).distinct().toList();
  }

  @Override
  public Deployment deployment() {
    return deployment;
  }

  @Override
  public Duration connectTimeout() {
    return timeout;
  }

  @Override
  public Duration dnsCacheTime() {
    return DnsCache.timeFor(deployment.kind() == Kind.ADDRESS ? template.getHost() : null);
  }

  @Override
  public boolean readsFromReplicas() {
    return readsFromReplicas;
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return connect(template, server);
  }

  @Override
  public CompletableFuture<RedisLink> connectToInformant(Address informant) {
    return connect(
        template.getSentinels().stream()
            .filter(uri -> informant.equals(new Address(uri.getHost(), uri.getPort())))
            .findFirst()
            .orElse(template),
        informant);
  }

  private CompletableFuture<RedisLink> connect(RedisURI settings, Address server) {
    return completedFuture(server)
        .thenCompose(to -> client.connectAsync(ByteArrayCodec.INSTANCE, uri(settings, to)))
        .thenApply(connection -> new LettuceLink(connection, loop));
  }

  /** The copy has the credentials, TLS and database of the original, but not its sentinels. */
  private RedisURI uri(RedisURI settings, Address server) {
    RedisURI.Builder copy = RedisURI.builder(settings).withTimeout(timeout);
    return (server.equals(Address.CONFIGURED)
            ? copy
            : copy.withHost(server.host()).withPort(server.port()))
        .build();
  }

  @Override
  public CompletableFuture<Connection> subscribe(
      Address server, byte[] channel, Consumer<byte[]> listener) {
    return completedFuture(server)
        .thenCompose(to -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, uri(template, to)))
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
    return connection
        .async()
        .subscribe(channel)
        .toCompletableFuture()
        .thenApply(subscribed -> subscription)
        // A silent server must not hold up the next attempt.
        .orTimeout(timeout.toMillis(), MILLISECONDS)
        .whenComplete(
            (subscribed, failure) -> {
              if (failure != null) {
                subscription.close();
              }
            });
  }

  @Override
  public void close() {
    // The client holds nothing but connections, which end with their thread.
    loop.close();
  }
}
