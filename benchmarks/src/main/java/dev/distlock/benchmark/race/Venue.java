package dev.distlock.benchmark.race;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.load.Topology;
import dev.distlock.reads.MariaDb;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The servers of one topology, which all contestants share. */
final class Venue implements AutoCloseable {
  private static final Duration DELAY = Duration.ofMillis(1);

  private final List<RedisServer> servers = new ArrayList<>();
  private final List<FaultProxy> proxies = new ArrayList<>();
  private final Map<Network, Map<String, String>> properties = new EnumMap<>(Network.class);
  private @Nullable MariaDb database;

  static Venue open(Topology topology) {
    Venue venue = new Venue();
    switch (topology) {
      case STANDALONE -> venue.addServer(RedisServer.start(), Map.of());
      case JEDIS ->
          venue.addServer(RedisServer.start(), Map.of("spring.data.redis.client-type", "jedis"));
      case EVICTING ->
          venue.addServer(
              RedisServer.start("--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru"),
              Map.of());
      case REPLICATED -> {
        RedisServer primary = RedisServer.start();
        RedisServer replica = primary.startReplica();
        venue.addServer(primary, Map.of(Contestant.REPLICA_PROPERTY, replica.address()));
        venue.servers.add(replica);
      }
      case WITH_DATABASE -> {
        venue.addServer(RedisServer.start(), Map.of());
        venue.addDatabase();
      }
      case CLUSTER -> venue.addClusters();
      case TAGGED_CLUSTER -> {
        venue.addClusters();
        venue.properties.values().forEach(settings -> settings.putAll(Contestant.TAGGED_PREFIX));
      }
    }
    return venue;
  }

  private void addServer(RedisServer server, Map<String, String> extra) {
    FaultProxy proxy = delayTo(server.port());
    servers.add(server);
    properties.put(Network.LOOPBACK, new HashMap<>(server.springProperties()));
    properties.put(Network.DELAYED, new HashMap<>(proxy.springProperties()));
    properties.values().forEach(settings -> settings.putAll(extra));
  }

  private FaultProxy delayTo(int port) {
    FaultProxy proxy = FaultProxy.start(port);
    proxy.delay(DELAY);
    proxies.add(proxy);
    return proxy;
  }

  private void addDatabase() {
    try {
      database = new MariaDb();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String url = database.url("mariadb");
    JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
    // Every node of every contestant keeps its pool open.
    jdbc.execute("set global max_connections = 1000");
    jdbc.execute("create table orders (id int primary key, touched bigint)");
    jdbc.execute("insert into orders select seq, 0 from seq_0_to_32767");
    int port = URI.create(url.substring("jdbc:".length())).getPort();
    String far = url.replace(":" + port, ":" + delayTo(port).port());
    properties(Network.LOOPBACK).put("spring.datasource.url", url);
    properties(Network.DELAYED).put("spring.datasource.url", far);
  }

  /** A cluster tells clients where to connect, so each network needs its own. */
  private void addClusters() {
    addCluster(Network.LOOPBACK, ClusterRedis.start());
    ClusterRedis far = ClusterRedis.startBehindProxies();
    far.nodes().forEach(node -> node.proxy().delay(DELAY));
    addCluster(Network.DELAYED, far);
  }

  private void addCluster(Network network, ClusterRedis cluster) {
    servers.addAll(cluster.nodes());
    properties.put(network, new HashMap<>(cluster.springProperties()));
  }

  Map<String, String> properties(Network network) {
    return Objects.requireNonNull(properties.get(network));
  }

  double cpuSeconds() {
    return servers.stream().mapToDouble(RedisServer::cpuSeconds).sum();
  }

  /** Freezes every Redis server for a while. */
  void stall(Duration time) {
    servers.forEach(RedisServer::freeze);
    LockSupport.parkNanos(time.toNanos());
    servers.forEach(RedisServer::thaw);
  }

  @Override
  public void close() {
    proxies.forEach(FaultProxy::close);
    servers.forEach(RedisServer::close);
    try {
      if (database != null) {
        database.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
