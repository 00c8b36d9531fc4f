package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A Redis Cluster of three primaries, which declares a node down after two seconds. */
public final class ClusterRedis implements RedisDeployment {
  private static final int PRIMARIES = 3;
  private static final String CONFIG =
      """
      cluster-enabled yes
      cluster-node-timeout 2000
      cluster-replica-validity-factor 0
      cluster-allow-replica-migration no
      """;

  private final List<RedisServer> nodes = new ArrayList<>();

  private ClusterRedis() {}

  public static ClusterRedis start() {
    return start(PRIMARIES);
  }

  /** With one replica for each primary, which a failover needs. */
  public static ClusterRedis startWithReplicas() {
    return start(2 * PRIMARIES);
  }

  /** Each node sends clients to its {@link RedisServer#proxy()}. The nodes talk directly. */
  public static ClusterRedis startBehindProxies() {
    ClusterRedis cluster = start();
    for (RedisServer node : cluster.nodes) {
      node.commands()
          .configSet("cluster-announce-port", Integer.toString(node.behindProxy().publicPort()));
    }
    for (RedisServer node : cluster.nodes) {
      Poll.until(
          node + " knows every proxy",
          () ->
              cluster.nodes.stream()
                  .allMatch(
                      other ->
                          node.commands().clusterNodes().contains(":" + other.publicPort() + "@")));
    }
    return cluster;
  }

  private static ClusterRedis start(int size) {
    ClusterRedis cluster = new ClusterRedis();
    try {
      cluster.form(size);
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  private void form(int size) {
    for (int i = 0; i < size; i++) {
      RedisServer node = RedisServer.start(CONFIG, List.of());
      nodes.add(node);
      node.commands().clusterSetConfigEpoch(i + 1);
      if (i < PRIMARIES) {
        node.commands().clusterAddSlots(IntStream.range(firstSlot(i), firstSlot(i + 1)).toArray());
      }
      nodes.subList(0, i).forEach(other -> node.commands().clusterMeet(Ports.HOST, other.port()));
    }
    for (int i = PRIMARIES; i < size; i++) {
      RedisServer replica = nodes.get(i);
      String primaryId = nodes.get(i - PRIMARIES).commands().clusterMyId();
      Poll.until(
          replica + " knows its primary",
          () -> "OK".equals(replica.commands().clusterReplicate(primaryId)));
    }
    for (int i = PRIMARIES; i < size; i++) {
      nodes.get(i - PRIMARIES).awaitReplica(nodes.get(i));
    }
    awaitAgreement();
  }

  private static int firstSlot(int primary) {
    return primary * SlotHash.SLOT_COUNT / PRIMARIES;
  }

  public static int slotOf(String key) {
    return SlotHash.getSlot(key.getBytes(UTF_8));
  }

  /** All nodes, dead or alive. */
  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  /** The live primaries. */
  public List<RedisServer> primaries() {
    return liveNodes().stream().filter(ClusterRedis::isPrimary).toList();
  }

  /** The primary that serves a Redis key; for a lock, that is the prefix plus its name. */
  public RedisServer primaryOf(String key) {
    return primaryOf(slotOf(key));
  }

  public RedisServer primaryOf(int slot) {
    int port = viewOf(liveNodes().get(0)).getMasterBySlot(slot).getUri().getPort();
    return nodes.stream().filter(node -> node.port() == port).findFirst().orElseThrow();
  }

  public RedisServer replicaOf(RedisServer primary) {
    return liveNodes().stream()
        .filter(node -> !isPrimary(node))
        .filter(node -> node.info("master_port").equals(Integer.toString(primary.port())))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(primary + " has no live replica"));
  }

  /** Swaps a live primary with its replica, losing no write, and returns the new primary. */
  public RedisServer failover(RedisServer primary) {
    RedisServer successor = replicaOf(primary);
    successor.commands().clusterFailover(false);
    awaitPromotion(successor);
    // Redis 6.2 leaves the old primary paused for ten seconds, in which it acknowledges nothing.
    StringCodec codec = StringCodec.UTF8;
    primary
        .commands()
        .dispatch(
            CommandType.CLIENT, new StatusOutput<>(codec), new CommandArgs<>(codec).add("UNPAUSE"));
    successor.awaitReplica(primary);
    return successor;
  }

  /** Kills a primary, waits until the cluster has elected its replica, and returns that one. */
  public RedisServer killPrimary(RedisServer primary) {
    RedisServer successor = replicaOf(primary);
    primary.kill();
    awaitPromotion(successor);
    return successor;
  }

  /** Brings back a dead replica or a replaced primary, and waits until it replicates. */
  public void revive(RedisServer node) {
    node.restart();
    Poll.until(node + " is a replica", () -> !isPrimary(node));
    Poll.until(node + " is in sync", () -> node.info("master_link_status").equals("up"));
    awaitAgreement();
  }

  /** Waits until the nodes agree, none is suspected, and every replica is in sync. */
  public void awaitCalm() {
    Poll.until(
        "every replica is in sync",
        () ->
            primaries().size() == PRIMARIES
                && nodes.stream().noneMatch(node -> node.commands().clusterNodes().contains("fail"))
                && nodes.stream()
                    .allMatch(
                        node ->
                            isPrimary(node)
                                || node.commands()
                                    .info("replication")
                                    .contains("master_link_status:up")));
    awaitAgreement();
  }

  /** Moves a slot and its keys to another primary, as a resharding does. */
  public void moveSlot(int slot, RedisServer target) {
    if (!primaryOf(slot).equals(target)) {
      beginMove(slot, target).finish();
    }
  }

  /** Leaves a slot in mid-migration, where clients meet {@code ASK} and {@code TRYAGAIN}. */
  public SlotMove beginMove(int slot, RedisServer target) {
    return new SlotMove(this, slot, primaryOf(slot), target);
  }

  @Override
  public Map<String, String> springProperties() {
    return Map.of(
        "spring.data.redis.cluster.nodes",
        nodes.stream().map(RedisServer::address).collect(joining(",")));
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }

  /** Waits until every live node serves requests and has the same picture of the cluster. */
  void awaitAgreement() {
    Poll.until(
        "the cluster's nodes agree",
        () ->
            liveNodes().stream().map(ClusterRedis::layoutAccordingTo).distinct().count() == 1
                && liveNodes().stream()
                    .allMatch(node -> node.commands().clusterInfo().contains("cluster_state:ok")));
  }

  private void awaitPromotion(RedisServer replica) {
    Poll.until(replica + " is promoted", () -> isPrimary(replica));
    awaitAgreement();
  }

  private List<RedisServer> liveNodes() {
    return nodes.stream().filter(RedisServer::isAlive).toList();
  }

  private static boolean isPrimary(RedisServer node) {
    return node.info("role").equals("master");
  }

  private static List<String> layoutAccordingTo(RedisServer node) {
    return viewOf(node).stream().map(ClusterRedis::describe).sorted().toList();
  }

  private static String describe(RedisClusterNode node) {
    return node.getNodeId() + " " + node.getSlaveOf() + " " + node.getSlots().hashCode();
  }

  private static Partitions viewOf(RedisServer node) {
    return ClusterPartitionParser.parse(node.commands().clusterNodes());
  }
}
