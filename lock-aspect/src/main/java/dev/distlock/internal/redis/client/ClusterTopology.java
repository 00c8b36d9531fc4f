package dev.distlock.internal.redis.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.springframework.data.redis.connection.ClusterSlotHashUtil.SLOT_COUNT;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The slot map of a cluster. It is read through a client of our own, whose short timeout keeps a
 * frozen node from holding up a refresh.
 */
final class ClusterTopology implements Topology {

  /** A refresh connects to every node, and a whole fleet refreshes throughout a failover. */
  private static final long REFRESH_GAP = MILLISECONDS.toNanos(400);

  private record Address(String host, int port) {}

  private final RedisClusterClient client;
  private final RedisURI template;
  private final Duration timeout;
  private volatile @Nullable Address[] primaries = new Address[SLOT_COUNT];

  // Guarded by this.
  private CompletableFuture<?> refresh = CompletableFuture.completedFuture(true);
  private long refreshedAt = System.nanoTime() - REFRESH_GAP;

  ClusterTopology(
      RedisClusterClient theirs,
      ClientResources resources,
      List<RedisURI> seeds,
      Duration timeout) {
    this.template = seeds.get(0);
    this.timeout = timeout;
    client =
        RedisClusterClient.create(
            resources,
            seeds.stream()
                .map(seed -> RedisURI.builder(seed).withTimeout(timeout).build())
                .toList());
    client.setOptions(
        ClusterClientOptions.builder(theirs.getOptions())
            .topologyRefreshOptions(ClusterTopologyRefreshOptions.create())
            .socketOptions(
                theirs.getOptions().getSocketOptions().mutate().connectTimeout(timeout).build())
            .build());
  }

  @Override
  public @Nullable Object route(int slot) {
    return primaries[slot];
  }

  @Override
  public synchronized CompletableFuture<?> refresh() {
    if (refresh.isDone() && System.nanoTime() - refreshedAt >= REFRESH_GAP) {
      refreshedAt = System.nanoTime();
      refresh =
          CompletableFuture.completedFuture(client)
              .thenCompose(RedisClusterClient::refreshPartitionsAsync)
              .thenRun(this::readPartitions);
    }
    return refresh;
  }

  private void readPartitions() {
    Address[] fresh = new Address[SLOT_COUNT];
    for (RedisClusterNode node : client.getPartitions()) {
      if (node.is(RedisClusterNode.NodeFlag.UPSTREAM)) {
        Address address = new Address(node.getUri().getHost(), node.getUri().getPort());
        node.forEachSlot(slot -> fresh[slot] = address);
      }
    }
    primaries = fresh;
  }

  @Override
  public RedisURI address(Object route) {
    Address address = (Address) route;
    return RedisURI.builder(template)
        .withHost(address.host)
        .withPort(address.port)
        .withTimeout(timeout)
        .build();
  }

  /** A message published on one node reaches them all. */
  @Override
  public RedisURI anyAddress() {
    Object route = route(ThreadLocalRandom.current().nextInt(SLOT_COUNT));
    return address(route != null ? route : new Address(template.getHost(), template.getPort()));
  }

  @Override
  public void close() {
    client.shutdown();
  }
}
