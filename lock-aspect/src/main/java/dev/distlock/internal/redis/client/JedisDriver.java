package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.client.Deployment.Kind;
import java.net.Socket;
import java.sql.Connection;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.util.IOUtils;

/**
 * Opens the library's own Jedis sockets, with the settings of the application's factory. So an
 * exhausted pool cannot stop a renewal, and a pooled socket cannot lead to a replaced primary.
 */
final class JedisDriver implements RedisDriver {
  private final Deployment deployment;
  private final HostAndPort configured;
  private final JedisClientConfig settings;
  private final JedisClientConfig informantSettings;
  private final ThreadFactory threads;
  private final Set<Socket> sockets =
      Collections.newSetFromMap(Collections.synchronizedMap(new WeakHashMap<>()));

  /** Returns null unless the factory is Jedis's. */
  static @Nullable RedisDriver of(RedisConnectionFactory factory, ThreadFactory threads) {
    return factory instanceof JedisConnectionFactory jedis ? new JedisDriver(jedis, threads) : null;
  }

  private JedisDriver(JedisConnectionFactory factory, ThreadFactory threads) {
    this.threads = threads;
    configured = new HostAndPort(factory.getHostName(), factory.getPort());
    // The factory has no accessor for what it has made of its settings and customizers.
    settings =
        (JedisClientConfig)
            requireNonNull(new DirectFieldAccessor(factory).getPropertyValue("clientConfig"));
    RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
    RedisClusterConfiguration cluster = factory.getClusterConfiguration();
    if (sentinel != null) {
      String name = requireNonNull(requireNonNull(sentinel.getMaster()).getName());
      deployment = new Deployment(Kind.SENTINEL, addressesOf(sentinel.getSentinels()), name);
      String password = sentinel.getSentinelPassword().map(String::new).orElse(null);
      informantSettings =
          DefaultJedisClientConfig.builder()
              .from(settings)
              .database(0)
              .credentials(new DefaultRedisCredentials(sentinel.getSentinelUsername(), password))
              .build();
    } else {
      deployment =
          cluster == null
              ? Deployment.ONE_ADDRESS
              : new Deployment(Kind.CLUSTER, addressesOf(cluster.getClusterNodes()), "");
      informantSettings = settings;
    }
  }

  private static List<Address> addressesOf(Set<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
        .toList();
  }

  @Override
  public Deployment deployment() {
    return deployment;
  }

  @Override
  public Duration connectTimeout() {
    return Duration.ofMillis(settings.getConnectionTimeoutMillis());
  }

  @Override
  public Duration dnsCacheTime() {
    return DnsCache.timeFor(deployment.kind() == Kind.ADDRESS ? configured.getHost() : null);
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return connect(server, settings);
  }

  @Override
  public CompletableFuture<RedisLink> connectToInformant(Address informant) {
    return connect(informant, informantSettings);
  }

  private CompletableFuture<RedisLink> connect(Address server, JedisClientConfig config) {
    HostAndPort target =
        server.equals(Address.CONFIGURED)
            ? configured
            : new HostAndPort(server.host(), server.port());
    LinkThread thread = new LinkThread(threads);
    return thread.open(
        () -> {
          Socket socket = new DefaultJedisSocketFactory(target, config).createSocket();
          sockets.add(socket);
          return new JedisLink(socket, config, thread);
        });
  }

  @Override
  public CompletableFuture<Connection> subscribe(
      Address server, byte[] channel, Consumer<byte[]> listener) {
    return connect(server).thenCompose(link -> ((JedisLink) link).subscribe(channel, listener));
  }

  /** Frees the threads that are still greeting a silent server. */
  @Override
  public void close() {
    List.of(sockets.toArray(Socket[]::new)).forEach(IOUtils::closeQuietly);
  }
}
