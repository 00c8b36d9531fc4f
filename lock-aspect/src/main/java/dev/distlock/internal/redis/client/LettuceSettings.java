package dev.distlock.internal.redis.client;

import dev.distlock.internal.redis.client.Deployment.Kind;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.resolver.AddressResolverGroup;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The addresses, credentials and TLS of a Lettuce factory's client. */
final class LettuceSettings implements FactorySettings {
  private final Deployment deployment;
  private final boolean readsFromReplicas;

  /** The first address of the application's client, with its settings. */
  private final RedisURI template;

  private final ClientOptions options;
  private final AddressResolverGroup<?> nameResolvers;
  private final SocketAddressResolver addressResolver;
  private final NettyCustomizer nettyCustomizer;

  LettuceSettings(LettuceConnectionFactory factory) {
    AbstractRedisClient theirs = factory.getRequiredNativeClient();
    deployment = deploymentOf(theirs);
    readsFromReplicas = factory.getClientConfiguration().getReadFrom().isPresent();
    template = seedsOf(theirs).get(0);
    ClientOptions.Builder copy = theirs.getOptions().mutate();
    options = copy.autoReconnect(false).timeoutOptions(TimeoutOptions.create()).build();
    ClientResources resources = theirs.getResources();
    nameResolvers = resources.addressResolverGroup();
    addressResolver = resources.socketAddressResolver();
    nettyCustomizer = resources.nettyCustomizer();
  }

  /** A static list of replicas leaves the application's client without an address. */
  static boolean hasAddress(LettuceConnectionFactory factory) {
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

  Deployment deployment() {
    return deployment;
  }

  @Override
  public Location location() {
    String hostAndPort = template.getHost() + ":" + template.getPort();
    String configured = Objects.requireNonNullElse(template.getSocket(), hostAndPort);
    return Location.of(deployment, configured, template.getDatabase());
  }

  boolean readsFromReplicas() {
    return readsFromReplicas;
  }

  /** Returns the application's options, but for connections that neither reconnect nor resend. */
  ClientOptions options() {
    return options;
  }

  Duration connectTimeout() {
    return options.getSocketOptions().getConnectTimeout();
  }

  /** Returns the application's way to reach a server, without its threads, which it may end. */
  ClientResources.Builder resourcesWithoutThreads() {
    return ClientResources.builder()
        .addressResolverGroup(nameResolvers)
        .socketAddressResolver(addressResolver)
        .nettyCustomizer(nettyCustomizer);
  }

  RedisURI uriOf(Address server) {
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
}
