package dev.distlock.testkit;

import static java.util.stream.Collectors.joining;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A primary and its replicas, watched by sentinels that declare a node down after 1.5 s. A sentinel
 * may take a second to connect to a new primary, and with less patience would replace that too.
 */
public final class SentinelRedis implements RedisDeployment {
  public static final String MASTER_NAME = "distlock";

  private final List<RedisServer> nodes = new ArrayList<>();
  private final List<RedisServer> sentinels = new ArrayList<>();

  private SentinelRedis() {}

  /** One replica and one sentinel: the quickest to start, and no election can be split. */
  public static SentinelRedis start() {
    return start(1, 1);
  }

  /** Returns once a failover is possible. */
  public static SentinelRedis start(int replicas, int sentinels) {
    return start(replicas, sentinels, RedisServer::start);
  }

  /** Each data node has a {@link RedisServer#proxy()}, through which everyone reaches it. */
  public static SentinelRedis startBehindProxies(int replicas, int sentinels) {
    return start(replicas, sentinels, () -> RedisServer.start().behindProxy());
  }

  private static SentinelRedis start(int replicas, int sentinels, Supplier<RedisServer> servers) {
    SentinelRedis redis = new SentinelRedis();
    try {
      redis.launch(replicas, sentinels, servers);
      return redis;
    } catch (RuntimeException e) {
      redis.close();
      throw e;
    }
  }

  private void launch(int replicaCount, int sentinelCount, Supplier<RedisServer> servers) {
    RedisServer primary = servers.get();
    nodes.add(primary);
    for (int i = 0; i < replicaCount; i++) {
      RedisServer replica = servers.get();
      nodes.add(replica);
      replica.commands().replicaof(Ports.HOST, primary.publicPort());
    }
    nodes.stream().skip(1).forEach(primary::awaitReplica);
    String config =
        """
        sentinel monitor %1$s %2$s %3$d %4$d
        sentinel down-after-milliseconds %1$s 1500
        sentinel failover-timeout %1$s 3000
        """
            .formatted(MASTER_NAME, Ports.HOST, primary.publicPort(), sentinelCount / 2 + 1);
    for (int i = 0; i < sentinelCount; i++) {
      sentinels.add(RedisServer.start(config, List.of("--sentinel")));
    }
    for (RedisServer sentinel : sentinels) {
      Poll.until(
          sentinel + " knows the other sentinels",
          () ->
              Integer.toString(sentinelCount - 1)
                  .equals(ask(sentinel, s -> s.master(MASTER_NAME)).get("num-other-sentinels")));
    }
    replicas().forEach(this::awaitPromotable);
  }

  /** The node that the first live sentinel names as the primary. */
  public RedisServer primary() {
    return primaryAccordingTo(liveSentinels().get(0));
  }

  /** The live nodes other than the primary. */
  public List<RedisServer> replicas() {
    RedisServer primary = primary();
    return nodes.stream().filter(node -> node.isAlive() && !node.equals(primary)).toList();
  }

  /** The data nodes, dead or alive. */
  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  public List<RedisServer> sentinels() {
    return List.copyOf(sentinels);
  }

  /**
   * Promotes a replica while the primary lives, and returns the new primary. As in production, the
   * old one accepts writes until a sentinel demotes it some ten seconds later; {@link #demote} does
   * that at once.
   */
  public RedisServer failover() {
    RedisServer old = primary();
    Poll.until(
        "a sentinel begins the failover",
        () -> "OK".equals(ask(liveSentinels().get(0), s -> s.failover(MASTER_NAME))));
    return awaitPrimaryOtherThan(old);
  }

  /** Makes a former primary follow the present one, and drops its clients as a sentinel would. */
  public void demote(RedisServer node) {
    RedisServer primary = primary();
    node.commands().replicaof(Ports.HOST, primary.publicPort());
    node.commands().clientKill(KillArgs.Builder.typeNormal());
    node.commands().clientKill(KillArgs.Builder.typePubsub());
    primary.awaitReplica(node);
    awaitPromotable(node);
  }

  /** Kills the primary and waits for its successor. Returns the dead node, for {@link #revive}. */
  public RedisServer killPrimary() {
    RedisServer old = primary();
    old.kill();
    awaitPrimaryOtherThan(old);
    return old;
  }

  /** Brings a dead node back as a replica, and waits until it could be promoted. */
  public void revive(RedisServer node) {
    RedisServer primary = primary();
    node.restart(primary.replicaArgs());
    primary.awaitReplica(node);
    awaitPromotable(node);
  }

  /**
   * Waits until the sentinels agree, and every other node follows their primary and could succeed
   * it.
   */
  public void awaitCalm() {
    Poll.until(
        "the sentinels agree, and all replicas follow",
        () -> {
          RedisServer primary = primary();
          return liveSentinels().stream()
                  .allMatch(
                      s ->
                          primaryAccordingTo(s).equals(primary)
                              && "master".equals(ask(s, it -> it.master(MASTER_NAME)).get("flags")))
              && primary.info("role").equals("master")
              && replicas().stream().allMatch(replica -> follows(replica, primary));
        });
  }

  private boolean follows(RedisServer replica, RedisServer primary) {
    String info = replica.commands().info("replication");
    if (!info.contains("master_port:" + primary.publicPort())) {
      replica
          .commands()
          .replicaof(Ports.HOST, primary.publicPort()); // sooner than a sentinel would
    }
    return info.contains("master_link_status:up")
        && info.contains("master_port:" + primary.publicPort());
  }

  /** Starts a sentinel that sees only the primary, like one on its side of a partition. */
  public RedisServer startStraySentinel(String clientName) {
    RedisServer primary = primary();
    primary
        .commands()
        .aclSetuser(
            clientName,
            new AclSetuserArgs().on().addPassword("secret").addCommand(CommandType.PING));
    return RedisServer.start(
        """
        sentinel monitor %1$s %2$s %3$d 2
        sentinel auth-user %1$s %4$s
        sentinel auth-pass %1$s secret
        """
            .formatted(MASTER_NAME, Ports.HOST, primary.publicPort(), clientName),
        List.of("--sentinel"));
  }

  /** Waits until all live sentinels name the same new primary, and returns it. */
  public RedisServer awaitPrimaryOtherThan(RedisServer old) {
    Poll.until(
        "the sentinels replace " + old,
        () -> liveSentinels().stream().noneMatch(s -> primaryAccordingTo(s).equals(old)));
    return primary();
  }

  @Override
  public Map<String, String> springProperties() {
    return Map.of(
        "spring.data.redis.sentinel.master",
        MASTER_NAME,
        "spring.data.redis.sentinel.nodes",
        sentinels.stream().map(RedisServer::address).collect(joining(",")));
  }

  @Override
  public void close() {
    sentinels.forEach(RedisServer::close);
    nodes.forEach(RedisServer::close);
  }

  private void awaitPromotable(RedisServer replica) {
    for (RedisServer sentinel : liveSentinels()) {
      Poll.until(
          sentinel + " sees " + replica + " as a healthy replica",
          () ->
              ask(sentinel, s -> s.replicas(MASTER_NAME)).stream()
                  .filter(state -> replica.address().equals(state.get("name")))
                  .anyMatch(
                      state ->
                          "slave".equals(state.get("flags"))
                              && "slave".equals(state.get("role-reported"))
                              && !"?".equals(state.get("master-host"))));
    }
  }

  private List<RedisServer> liveSentinels() {
    return sentinels.stream().filter(RedisServer::isAlive).toList();
  }

  private RedisServer primaryAccordingTo(RedisServer sentinel) {
    String port = ask(sentinel, s -> s.master(MASTER_NAME)).get("port");
    return nodes.stream()
        .filter(node -> Integer.toString(node.publicPort()).equals(port))
        .findFirst()
        .orElseThrow();
  }

  private static <T> T ask(
      RedisServer sentinel, Function<RedisSentinelCommands<String, String>, T> question) {
    try (StatefulRedisSentinelConnection<String, String> connection = sentinel.connectSentinel()) {
      return question.apply(connection.sync());
    }
  }
}
