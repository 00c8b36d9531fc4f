package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.client.Deployment.Kind;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens the library's own Lettuce connections, with the addresses, credentials and TLS of the
 * application's client. They neither reconnect nor resend, and the application's slow commands and
 * {@code MULTI} cannot reach them.
 *
 * @param template the first address of the application's client, with its settings
 */
record LettuceDriver(
    Deployment deployment,
    boolean readsFromReplicas,
    RedisURI template,
    RedisClient client,
    LettuceLoop loop)
    implements RedisDriver {

  /** A static list of replicas leaves the application's client without an address. */
  static boolean canDial(LettuceConnectionFactory factory) {
    RedisURI first = seedsOf(factory.getRequiredNativeClient()).get(0);
    return first.getHost() != null || first.getSocket() != null || !first.getSentinels().isEmpty();
  }

  static RedisDriver of(LettuceConnectionFactory factory, ThreadFactory threads) {
    AbstractRedisClient theirs = factory.getRequiredNativeClient();
    LettuceLoop loop = new LettuceLoop(theirs.getResources(), threads);
    RedisClient client = RedisClient.create(loop.resources);
    ClientOptions.Builder options = theirs.getOptions().mutate();
    client.setOptions(options.autoReconnect(false).timeoutOptions(TimeoutOptions.create()).build());
    boolean readsFromReplicas = factory.getClientConfiguration().getReadFrom().isPresent();
    RedisURI template = seedsOf(theirs).get(0);
    return new LettuceDriver(deploymentOf(theirs), readsFromReplicas, template, client, loop);
  }

  /** Lettuce has no accessor for these, and connecting without them blocks and cannot time out. */
  @SuppressWarnings("unchecked")
  private static List<RedisURI> seedsOf(AbstractRedisClient client) {
    DirectFieldAccessor fields = new DirectFieldAccessor(client);
    return client instanceof RedisClusterClient
        ? (List<RedisURI>) requireNonNull(fields.getPropertyValue("initialUris"))
        : List.of((RedisURI) requireNonNull(fields.getPropertyValue("redisURI")));
  }

  /** Asks the client and not the factory, which may have been given a client made by hand. */
  private static Deployment deploymentOf(AbstractRedisClient client) {
    List<RedisURI> seeds = seedsOf(client);
    if (client instanceof RedisClusterClient) {
      return new Deployment(Kind.CLUSTER, addressesOf(seeds), "");
    }
    RedisURI uri = seeds.get(0);
    return uri.getSentinels().isEmpty()
        ? new Deployment(Kind.ADDRESS, List.of(), Objects.requireNonNullElse(uri.getHost(), ""))
        : new Deployment(Kind.SENTINEL, addressesOf(uri.getSentinels()), uri.getSentinelMasterId());
  }

  private static List<Address> addressesOf(List<RedisURI> uris) {
    return uris.stream().map(uri -> new Address(uri.getHost(), uri.getPort())).distinct().toList();
  }

  @Override
  public Duration connectTimeout() {
    return client.getOptions().getSocketOptions().getConnectTimeout();
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return completedFuture(server)
        .thenCompose(to -> client.connectAsync(ByteArrayCodec.INSTANCE, uriOf(to)))
        .thenApply(connection -> new LettuceLink(connection, loop.thread(), new AtomicBoolean()));
  }

  @Override
  public CompletableFuture<RedisLink> connectToSubscribe(Address server) {
    return completedFuture(server)
        .thenCompose(to -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, uriOf(to)))
        .thenApply(connection -> new LettuceLink(connection, loop.thread(), new AtomicBoolean()));
  }

  private RedisURI uriOf(Address server) {
    // A sentinel has credentials of its own.
    RedisURI settings =
        template.getSentinels().stream()
            .filter(uri -> server.equals(new Address(uri.getHost(), uri.getPort())))
            .findFirst()
            .orElse(template);
    // The copy has the credentials, TLS and database of the original, but not its sentinels.
    RedisURI.Builder copy = RedisURI.builder(settings).withTimeout(connectTimeout());
    return server.equals(Address.CONFIGURED)
        ? copy.build()
        : copy.withHost(server.host()).withPort(server.port()).build();
  }

  @Override
  public void close() {
    // The client holds nothing but connections, which end with their thread.
    loop.close();
  }
}
