package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.client.Deployment.Kind;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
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
  private final JedisConnectionFactory factory;
  private final JedisClientConfig settings;
  private final ThreadFactory threads;
  private final Set<Socket> sockets =
      Collections.newSetFromMap(Collections.synchronizedMap(new WeakHashMap<>()));

  JedisDriver(JedisConnectionFactory factory, ThreadFactory threads) {
    this.factory = factory;
    this.threads = threads;
    settings = DriverFields.jedisConfig(factory, JedisClientConfig.class);
  }

  @Override
  public Deployment deployment() {
    RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
    if (sentinel != null) {
      String name = requireNonNull(requireNonNull(sentinel.getMaster()).getName());
      return new Deployment(Kind.SENTINEL, addressesOf(sentinel.getSentinels()), name);
    }
    RedisClusterConfiguration cluster = factory.getClusterConfiguration();
    return cluster == null
        ? new Deployment(Kind.ADDRESS, List.of(), factory.getHostName())
        : new Deployment(Kind.CLUSTER, addressesOf(cluster.getClusterNodes()), "");
  }

  private static List<Address> addressesOf(Set<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
        .toList();
  }

  /**
   * Only with TLS, which checks the name. Otherwise it may be one that this host cannot resolve.
   */
  @Override
  public boolean dialsHostNames() {
    return settings.isSsl();
  }

  @Override
  public Duration connectTimeout() {
    return Duration.ofMillis(settings.getConnectionTimeoutMillis());
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    JedisClientConfig config = settingsFor(server);
    HostAndPort target =
        server.equals(Address.CONFIGURED)
            ? new HostAndPort(factory.getHostName(), factory.getPort())
            : new HostAndPort(server.host(), server.port());
    LinkThread thread = new LinkThread(threads);
    return thread.open(
        () -> {
          Socket socket = new DefaultJedisSocketFactory(target, config).createSocket();
          sockets.add(socket);
          return new JedisLink(socket, config, thread);
        });
  }

  /** A sentinel has credentials of its own, and no databases. */
  private JedisClientConfig settingsFor(Address server) {
    RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
    if (sentinel == null || !deployment().seeds().contains(server)) {
      return settings;
    }
    String password = sentinel.getSentinelPassword().map(String::new).orElse(null);
    var login = new DefaultRedisCredentials(sentinel.getSentinelUsername(), password);
    return DefaultJedisClientConfig.builder().from(settings).database(0).credentials(login).build();
  }

  /** Frees the threads that are still greeting a silent server. */
  @Override
  public void close() {
    List.of(sockets.toArray(Socket[]::new)).forEach(IOUtils::closeQuietly);
  }
}
