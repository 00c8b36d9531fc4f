package dev.distlock.internal.ops;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.faults.Fixture;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.protocol.CommandType;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.event.ContextClosedEvent;

/** The nodes here are idle unless a test says otherwise: the gauge must not depend on calls. */
class AvailableGaugeTest extends Fixture {

  @Test
  void gaugeIsZeroWhileRedisIsDownAtStartUpOrLater() {
    RedisServer redis = own(RedisServer.start());
    redis.kill();
    MeterRegistry meters = metersOf(operated(redis.springProperties()));
    assertThat(available(meters)).isZero();

    redis.restart();
    awaitAvailable(meters, 1);

    redis.kill();
    awaitAvailable(meters, 0);
  }

  @Test
  void gaugeIsZeroWhileRedisIsSilent() {
    RedisServer redis = own(RedisServer.start());
    MeterRegistry meters = metersOf(operated(redis.springProperties()));
    awaitAvailable(meters, 1);

    redis.freeze();
    try {
      awaitAvailable(meters, 0);
    } finally {
      redis.thaw();
    }

    awaitAvailable(meters, 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"noeviction", "volatile-lru"})
  void gaugeIsZeroWhileRedisIsOutOfMemory(String policy) {
    RedisServer redis = own(RedisServer.start("--maxmemory-policy", policy));
    LockNode node = operated(redis.springProperties());
    MeterRegistry meters = metersOf(node);
    awaitAvailable(meters, 1);

    redis.commands().configSet("maxmemory", "1");

    awaitAvailable(meters, 0);
    assertThat(roll(node).state()).isEqualTo(RollStatus.State.UNAVAILABLE);
    assertThat(roll(node).detail()).contains("out of memory", "maxmemory");

    redis.commands().configSet("maxmemory", "0");
    node.locks()
        .acquire(KEY, Duration.ZERO)
        .close(); // A call does not wait for the next heartbeat.
    awaitAvailable(meters, 1);
  }

  @Test
  @Tag("matrix")
  void cacheThatEvictsAtItsLimitCountsAsAvailable() {
    RedisServer redis =
        own(RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", "volatile-lru"));
    MeterRegistry meters = metersOf(operated(redis.springProperties()));
    awaitAvailable(meters, 1);
    long beatsBefore = calls(redis, "hdel");
    String page = "x".repeat(10_000);

    for (int i = 0; i < 2_000 || calls(redis, "hdel") < beatsBefore + 4; i++) {
      redis.commands().setex("page:" + i, 600, page);
      assertThat(available(meters)).isOne();
    }

    assertThat(Long.parseLong(redis.info("evicted_keys"))).isPositive();
  }

  @Test
  @Tag("matrix")
  void silentReplicaCountsOnlyWhereLocksWaitForIt() {
    RedisServer primary = own(RedisServer.start());
    LockNode strict = operated(with(primary.springProperties(), "distributed-lock.replica-acks=1"));
    MeterRegistry ofStrict = metersOf(strict);
    MeterRegistry ofUsual = metersOf(operated(primary.springProperties()));
    eventually().until(() -> roll(strict).detail().contains("0 of 1 replicas"));
    assertThat(available(ofStrict)).isZero();

    RedisServer replica = own(primary.startReplica());
    awaitAvailable(ofStrict, 1);
    replica.freeze();
    try {
      eventually().until(() -> roll(strict).detail().contains("0 of 1 replicas"));
      assertThat(available(ofStrict)).isZero();
      awaitAvailable(ofUsual, 1);
    } finally {
      replica.thaw();
    }

    awaitAvailable(ofStrict, 1);
  }

  @Test
  @Tag("matrix")
  void replicasThatRedisDoesNotListAreNotCalledMissing() {
    RedisServer primary = own(RedisServer.start());
    own(primary.startReplica());
    primary
        .commands()
        .aclSetuser("default", AclSetuserArgs.Builder.removeCommand(CommandType.INFO));

    LockNode node = operated(with(primary.springProperties(), "distributed-lock.replica-acks=1"));

    node.locks().acquire(KEY, PATIENCE).close();
    awaitAvailable(metersOf(node), 1);
  }

  @Test
  void readingTheMetersSendsRedisNothing() {
    RedisServer redis = own(RedisServer.start());
    MeterRegistry meters = metersOf(operated(redis.springProperties()));
    awaitAvailable(meters, 1);
    long before = Long.parseLong(redis.info("total_commands_processed"));

    for (int i = 0; i < 10_000; i++) {
      meters.forEachMeter(meter -> meter.measure().forEach(value -> value.getValue()));
    }

    // Heartbeats go on meanwhile.
    assertThat(Long.parseLong(redis.info("total_commands_processed")) - before).isLessThan(1_000);
  }

  @Test
  void gaugeIsZeroOnOldAndNewNodesUntilARecoveryEnds() {
    RedisServer redis = own(RedisServer.start());
    FaultProxy proxy = own(FaultProxy.start(redis.port()));
    LockNode present = operated(redis.springProperties());
    LockNode absent = operated(proxy.springProperties());
    awaitAvailable(metersOf(absent), 1);
    eventually().until(() -> roll(present).nodes().size() == 2);

    proxy.refuseNew();
    proxy.cutConnections();
    redis.commands().flushall();
    eventually().until(() -> roll(present).detail().contains("Waiting for"));
    LockNode joining = operated(redis.springProperties());

    assertThat(available(metersOf(present))).isZero();
    assertThat(available(metersOf(joining))).isZero();
    proxy.heal();
    for (LockNode node : List.of(present, absent, joining)) {
      awaitAvailable(metersOf(node), 1);
    }
  }

  @Test
  @Tag("matrix")
  void gaugeReturnsOnceAnOperatorHasGivenUpOnTheAwaitedNode() {
    RedisServer redis = own(RedisServer.start());
    FaultProxy proxy = own(FaultProxy.start(redis.port()));
    // Longer than the test's patience, so that the wait cannot end by itself.
    LockNode absent = operated(with(proxy.springProperties(), "distributed-lock.session-time=5m"));
    awaitAvailable(metersOf(absent), 1);
    String absentName = roll(absent).nodes().get(0);
    LockNode present = operated(redis.springProperties());
    awaitAvailable(metersOf(present), 1);
    proxy.refuseNew();
    proxy.cutConnections();
    redis.commands().flushall();
    eventually().until(() -> roll(present).awaited().equals(List.of(absentName)));
    assertThat(available(metersOf(present))).isZero();

    var answer = new LocksEndpoint(present.bean(LockRuntime.class)).force(null, absentName);

    assertThat(answer).containsEntry("awaited", true);
    awaitAvailable(metersOf(present), 1);
    proxy.heal();
  }

  @Test
  @Tag("matrix")
  void oneShardThatIsDownCountsOnlyIfItHasLocks() {
    ClusterRedis cluster = own(ClusterRedis.start());
    cluster.nodes().forEach(n -> n.commands().configSet("cluster-require-full-coverage", "no"));
    MeterRegistry spread = metersOf(operated(cluster.springProperties()));
    LockNode onOneShard =
        operated(with(cluster.springProperties(), "distributed-lock.key-prefix={lock}:"));
    awaitAvailable(spread, 1);
    awaitAvailable(metersOf(onOneShard), 1);
    RedisServer kept = cluster.primaryOf("{lock}:");

    cluster.primaries().stream()
        .filter(other -> !other.equals(kept))
        .findFirst()
        .orElseThrow()
        .kill();

    awaitAvailable(spread, 0);
    eventually().until(() -> kept.commands().clusterNodes().contains("master,fail "));
    eventually().during(Duration.ofSeconds(2)).until(() -> available(spread) == 0);
    awaitAvailable(metersOf(onOneShard), 1);
    onOneShard.locks().acquire(KEY, PATIENCE).close();
  }

  @Test
  @Tag("matrix")
  void slotWithNoPrimaryCountsThoughEveryPrimaryIsOpen() {
    ClusterRedis cluster = own(ClusterRedis.start());
    int slot = ClusterRedis.slotOf(REDIS_KEY);
    cluster.nodes().forEach(n -> n.commands().configSet("cluster-require-full-coverage", "no"));
    // The owner goes first, or its gossip would give the slot back to the others.
    RedisServer owner = cluster.primaryOf(slot);
    owner.commands().clusterDelSlots(slot);
    for (RedisServer other : cluster.nodes()) {
      eventually().ignoreExceptions().until(() -> hasForgotten(other, slot));
    }
    LockNode node = operated(cluster.springProperties());
    RedisLockStore store = (RedisLockStore) node.bean(LockRuntime.class).store();
    eventually()
        .until(() -> store.rolls().stream().allMatch(r -> r.state() == RollStatus.State.OPEN));

    assertUnavailable(node.locks(), KEY);
    assertThat(available(metersOf(node))).isZero();
  }

  @Test
  void gaugeFollowsTheNodeThroughAStopAStartAndAShutdown() {
    LockNode node = operated(LockNode.LOCAL);
    MeterRegistry meters = metersOf(node);
    assertThat(available(meters)).isOne();

    node.context().stop();
    assertThat(available(meters)).isZero();
    assertThatThrownBy(() -> node.locks().acquire(KEY, Duration.ZERO))
        .isInstanceOf(LockUnavailableException.class);
    node.context().start();
    assertThat(available(meters)).isOne();

    // Work that is finishing can still take locks.
    List<Double> whileClosing = new ArrayList<>();
    node.context()
        .addApplicationListener(
            event -> {
              if (event instanceof ContextClosedEvent) {
                whileClosing.add(available(meters));
              }
            });
    node.close();
    assertThat(whileClosing).containsExactly(1.0);
    assertThat(available(meters)).isZero();
  }

  @Test
  void readingTheMetersBeforeTheContextStartsConnectsNothing() {
    LockNode node = own(Operated.start(LockNode.LOCAL, EarlyReader.class));

    assertThat(node.bean(EarlyReader.class).available).isZero();
    assertThat(node.bean(EarlyReader.class).startedTheNode).isFalse();
  }

  @Test
  void parentsMetersCoverAChildsOwnNodeUntilItCloses() {
    RedisServer redis = own(RedisServer.start());
    // The child locks through its parent's connection factory, which the parent does not use.
    LockNode parent = operated(with(redis.springProperties(), "distributed-lock.store=local"));
    MeterRegistry meters = metersOf(parent);
    LockNode child = childOf(parent, Map.of("distributed-lock.store", "redis"));
    LockHandle lock = take(child.locks(), KEY, lease(1));
    assertThat(available(meters)).isOne();

    redis.kill();
    awaitAvailable(meters, 0);
    eventually().until(() -> losses(meters) == 1);
    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);
    child.close();

    assertThat(available(meters)).isOne();
    assertThat(losses(meters)).isOne();
  }

  @Test
  void countersDoNotFallWhenANodeStopsAndStartsAgain() {
    RedisServer redis = own(RedisServer.start());
    LockNode node = operated(redis.springProperties());
    MeterRegistry meters = metersOf(node);
    FunctionCounter recoveries = meters.get("distributed.lock.recoveries").functionCounter();
    LockHandle lock = take(node.locks(), KEY, lease(1));
    redis.kill();
    eventually().until(() -> losses(meters) == 1);
    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);
    redis.restart();
    eventually().until(() -> recoveries.count() > 0);

    node.context().stop();
    double recoveriesBefore = recoveries.count();
    node.context().start();

    assertThat(losses(meters)).isOne();
    assertThat(recoveries.count()).isGreaterThanOrEqualTo(recoveriesBefore);
  }

  @Test
  void nodeThatAChildSharesIsCountedOnceAndOutlivesTheChild() {
    LockNode parent = operated(LockNode.LOCAL);
    MeterRegistry meters = metersOf(parent);
    LockNode child = childOf(parent, LockNode.LOCAL);

    try (LockHandle lock = parent.locks().acquire(KEY, PATIENCE)) {
      assertThat(meters.get("distributed.lock.holders").gauge().value()).isOne();
      child.close();
      assertThat(meters.get("distributed.lock.holders").gauge().value()).isOne();
    }
  }

  @Test
  void childWithARegistryOfItsOwnIsLeftOutOfItsParentsMeters() {
    LockNode parent = operated(LockNode.LOCAL);
    LockNode child =
        own(
            LockNode.startIn(
                parent.context(),
                with(LockNode.LOCAL, "distributed-lock.key-prefix=child:"),
                SimpleMeterRegistry.class,
                Operated.class));

    child.context().stop();

    assertThat(available(metersOf(child))).isZero();
    assertThat(available(metersOf(parent))).isOne();
  }

  /** Reads every meter while beans are being made, as a registry that pushes can. */
  static class EarlyReader implements SmartInitializingSingleton {
    private final LockMeters binder;
    private final LockRuntime runtime;
    double available = Double.NaN;
    boolean startedTheNode;

    EarlyReader(LockMeters binder, LockRuntime runtime) {
      this.binder = binder;
      this.runtime = runtime;
    }

    @Override
    public void afterSingletonsInstantiated() {
      MeterRegistry meters = new SimpleMeterRegistry();
      binder.bindTo(meters);
      meters.forEachMeter(meter -> meter.measure().forEach(value -> value.getValue()));
      available = available(meters);
      startedTheNode = runtime.hasEngine();
    }
  }

  private LockNode operated(Map<String, String> properties) {
    return own(Operated.start(properties));
  }

  private LockNode childOf(LockNode parent, Map<String, String> properties) {
    return own(LockNode.startIn(parent.context(), properties, Operated.class));
  }

  private static boolean hasForgotten(RedisServer server, int slot) {
    if (server.commands().clusterInfo().contains("cluster_slots_assigned:16383")) {
      return true;
    }
    server.commands().clusterDelSlots(slot);
    return false;
  }

  private static RollStatus roll(LockNode node) {
    return ((RedisLockStore) node.bean(LockRuntime.class).store()).rolls().get(0);
  }

  private static MeterRegistry metersOf(LockNode node) {
    MeterRegistry meters = new SimpleMeterRegistry();
    node.bean(LockMeters.class).bindTo(meters);
    return meters;
  }

  private static double available(MeterRegistry meters) {
    return meters.get("distributed.lock.available").gauge().value();
  }

  private static double losses(MeterRegistry meters) {
    return meters.get("distributed.lock.losses").functionCounter().count();
  }

  private static void awaitAvailable(MeterRegistry meters, int expected) {
    eventually().until(() -> available(meters) == expected);
  }
}
