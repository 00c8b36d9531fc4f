package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.client.Deployment.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisCredentials;

/** The addresses, credentials and TLS of a Jedis factory. */
final class JedisSettings implements FactorySettings {
  private final Deployment deployment;
  private final Address configured;
  private final JedisClientConfig config;
  private final RedisCredentials sentinelLogin;

  JedisSettings(JedisConnectionFactory factory) {
    deployment = deploymentOf(factory);
    configured = new Address(factory.getHostName(), factory.getPort());
    config = DriverFields.jedisConfig(factory, JedisClientConfig.class);
    RedisSentinelConfiguration sentinel =
        Objects.requireNonNullElseGet(
            factory.getSentinelConfiguration(), RedisSentinelConfiguration::new);
    String password = sentinel.getSentinelPassword().map(String::new).orElse(null);
    sentinelLogin = new DefaultRedisCredentials(sentinel.getSentinelUsername(), password);
  }

  private static Deployment deploymentOf(JedisConnectionFactory factory) {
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

  Deployment deployment() {
    return deployment;
  }

  @Override
  public Location location() {
    return Location.of(deployment, configured.toString(), config.getDatabase());
  }

  /** Jedis speaks TLS whenever it has {@code sslOptions}, though {@code isSsl} is then false. */
  boolean usesTls() {
    try {
      return config.isSsl() || config.getSslOptions() != null;
    } catch (NoSuchMethodError olderThanJedis6) {
      return false;
    }
  }

  Duration connectTimeout() {
    return Duration.ofMillis(config.getConnectionTimeoutMillis());
  }

  HostAndPort hostAndPortOf(Address server) {
    Address target = server.equals(Address.CONFIGURED) ? configured : server;
    return new HostAndPort(target.host(), target.port());
  }

  /** A sentinel has credentials of its own, and no databases. */
  JedisClientConfig configFor(Address server) {
    if (deployment.kind() != Kind.SENTINEL || !deployment.seeds().contains(server)) {
      return config;
    }
    return DefaultJedisClientConfig.builder()
        .from(config)
        .database(0)
        .credentials(sentinelLogin)
        .build();
  }
}
