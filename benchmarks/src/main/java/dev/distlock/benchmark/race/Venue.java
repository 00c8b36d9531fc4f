package dev.distlock.benchmark.race;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.load.Topology;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;

/** The Redis servers of one topology, which all contestants share. */
final class Venue implements AutoCloseable {
  private static final Duration DELAY = Duration.ofMillis(1);

  private final List<RedisServer> servers = new ArrayList<>();
  private final List<FaultProxy> proxies = new ArrayList<>();
  private final Map<Network, Map<String, String>> properties = new EnumMap<>(Network.class);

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
      case CLUSTER -> {
        // A cluster tells clients where to connect, so each network needs its own.
        venue.addCluster(Network.LOOPBACK, ClusterRedis.start());
        ClusterRedis far = ClusterRedis.startBehindProxies();
        far.nodes().forEach(node -> node.proxy().delay(DELAY));
        venue.addCluster(Network.DELAYED, far);
      }
    }
    return venue;
  }

  private void addServer(RedisServer server, Map<String, String> extra) {
    FaultProxy proxy = FaultProxy.start(server.port());
    proxy.delay(DELAY);
    servers.add(server);
    proxies.add(proxy);
    properties.put(Network.LOOPBACK, new HashMap<>(server.springProperties()));
    properties.put(Network.DELAYED, new HashMap<>(proxy.springProperties()));
    properties.values().forEach(settings -> settings.putAll(extra));
  }

  private void addCluster(Network network, ClusterRedis cluster) {
    servers.addAll(cluster.nodes());
    properties.put(network, cluster.springProperties());
  }

  Map<String, String> properties(Network network) {
    return Objects.requireNonNull(properties.get(network));
  }

  double cpuSeconds() {
    return servers.stream().mapToDouble(RedisServer::cpuSeconds).sum();
  }

  /** Freezes every server for a while. */
  void stall(Duration time) {
    servers.forEach(RedisServer::freeze);
    LockSupport.parkNanos(time.toNanos());
    servers.forEach(RedisServer::thaw);
  }

  @Override
  public void close() {
    proxies.forEach(FaultProxy::close);
    servers.forEach(RedisServer::close);
  }
}
