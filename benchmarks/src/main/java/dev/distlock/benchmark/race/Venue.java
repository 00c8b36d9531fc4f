package dev.distlock.benchmark.race;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.load.Topology;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisDeployment;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The Redis servers of one topology, which all contestants share. */
final class Venue implements AutoCloseable {
  private final List<RedisServer> servers;
  private final Map<String, String> properties;
  private final FaultProxy proxy;

  private Venue(List<RedisServer> servers, RedisDeployment entry, Map<String, String> extra) {
    this.servers = servers;
    properties = new HashMap<>(entry.springProperties());
    properties.putAll(extra);
    proxy = FaultProxy.start(servers.get(0).port());
    proxy.delay(Duration.ofMillis(1));
  }

  static Venue open(Topology topology) {
    return switch (topology) {
      case STANDALONE -> standalone(Map.of());
      case JEDIS -> standalone(Map.of("spring.data.redis.client-type", "jedis"));
      case CLUSTER -> {
        ClusterRedis cluster = ClusterRedis.start();
        yield new Venue(cluster.nodes(), cluster, Map.of());
      }
      case REPLICATED -> {
        RedisServer primary = RedisServer.start();
        RedisServer replica = primary.startReplica();
        yield new Venue(
            List.of(primary, replica),
            primary,
            Map.of(Contestant.REPLICA_PROPERTY, replica.address()));
      }
    };
  }

  private static Venue standalone(Map<String, String> extra) {
    RedisServer server = RedisServer.start();
    return new Venue(List.of(server), server, extra);
  }

  Map<String, String> properties(Network network) {
    Map<String, String> all = new HashMap<>(properties);
    if (network == Network.DELAYED) {
      all.putAll(proxy.springProperties());
    }
    return all;
  }

  double cpuSeconds() {
    return servers.stream().mapToDouble(RedisServer::cpuSeconds).sum();
  }

  @Override
  public void close() {
    proxy.close();
    servers.forEach(RedisServer::close);
  }
}
