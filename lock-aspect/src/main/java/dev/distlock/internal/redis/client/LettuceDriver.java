package dev.distlock.internal.redis.client;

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
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens the library's own Lettuce connections, with the addresses, credentials and TLS of the
 * application's client. They neither reconnect nor resend, and the application's slow commands and
 * {@code MULTI} cannot reach them.
 */
final class LettuceDriver implements RedisDriver {
  private final Deployment deployment;
  private final boolean readsFromReplicas;

  /** The first address of the application's client, with its settings. */
  private final RedisURI template;

  private final LettuceLoop loop;
  private final RedisClient client;

  LettuceDriver(LettuceConnectionFactory factory, ThreadFactory threads) {
    AbstractRedisClient theirs = factory.getRequiredNativeClient();
    deployment = deploymentOf(theirs);
    readsFromReplicas = factory.getClientConfiguration().getReadFrom().isPresent();
    template = seedsOf(theirs).get(0);
    loop = new LettuceLoop(theirs.getResources(), threads);
    client = RedisClient.create(loop.resources());
    ClientOptions.Builder options = theirs.getOptions().mutate();
    client.setOptions(options.autoReconnect(false).timeoutOptions(TimeoutOptions.create()).build());
  }

  /** A static list of replicas leaves the application's client without an address. */
  static boolean canDial(LettuceConnectionFactory factory) {
    RedisURI first = seedsOf(factory.getRequiredNativeClient()).get(0);
    return first.getHost() != null || first.getSocket() != null || !first.getSentinels().isEmpty();
  }

  /** Lettuce's public way to use these addresses is a connect that blocks, and cannot time out. */
  private static List<RedisURI> seedsOf(AbstractRedisClient client) {
    return client instanceof RedisClusterClient
        ? DriverFields.lettuceClusterUris(client, RedisURI.class)
        : List.of(DriverFields.lettuceUri(client, RedisURI.class));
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
  public Deployment deployment() {
    return deployment;
  }

  @Override
  public boolean readsFromReplicas() {
    return readsFromReplicas;
  }

  @Override
  public Duration connectTimeout() {
    return client.getOptions().getSocketOptions().getConnectTimeout();
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return completedFuture(server)
        .thenCompose(to -> client.connectAsync(ByteArrayCodec.INSTANCE, uriOf(to)))
        .thenApply(connection -> new LettuceLink(connection, loop.thread()));
  }

  @Override
  public CompletableFuture<RedisLink> connectToSubscribe(Address server) {
    return completedFuture(server)
        .thenCompose(to -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, uriOf(to)))
        .thenApply(connection -> new LettuceLink(connection, loop.thread()));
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
