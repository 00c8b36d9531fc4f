package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLockException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.faults.Traffic;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SteppableClocks;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Tag("matrix")
@EnabledOnOs(value = OS.LINUX, disabledReason = "steps the clock of Redis")
class ClockStepTest extends RecoveryFixture {
  private static final Duration SOON = Duration.ofSeconds(2);

  @Test
  void stepForwardAdmitsNoSecondHolderAndLosesNoLock() {
    RedisServer redis = own(SteppableClocks.forServersOf(RedisServer::start));
    LockNode holder = readyNode(redis.springProperties());
    LockNode other = readyNode(redis.springProperties());
    awaitRoll(2, holder, other);
    Traffic traffic = own(new Traffic(BUSY_KEYS, holder, other));
    LockHandle writer = take(holder.locks(), KEY);
    LockHandle reader = take(holder.locks(), "shared", LockOptions.defaults().shared());
    take(other.locks(), "raises the counter").close();

    redis.stepClock(Duration.ofMinutes(10));

    assertThatThrownBy(() -> take(other.locks(), KEY)).isInstanceOf(DistributedLockException.class);
    assertLocksFlowWithin(SOON, other);
    assertStillHeld(other, writer, reader);
    writer.close();
    reader.close();
    traffic.awaitProgress();
  }

  @Test
  void secondStepForwardIsNoticedThoughTheEpochBeganAtThatTime() {
    RedisServer redis = own(SteppableClocks.forServersOf(RedisServer::start));
    LockNode node = readyNode(redis.springProperties());
    redis.stepClock(Duration.ofMinutes(10));
    assertLocksFlowWithin(SOON, node);
    redis.stepClock(Duration.ofMinutes(-10));
    long heartbeats = calls(redis, "evalsha");
    eventually().until(() -> calls(redis, "evalsha") > heartbeats + 1);
    LockHandle lock = take(node.locks(), KEY);

    redis.stepClock(Duration.ofMinutes(10));

    assertLocksFlowWithin(SOON, node);
    assertThat(storeOf(node).recoveries()).isEqualTo(2);
    lock.close();
  }

  @Test
  void stepBackAndAStallBeginNoRecovery() {
    RedisServer redis = own(SteppableClocks.forServersOf(RedisServer::start));
    LockNode node = readyNode(redis.springProperties());
    LockHandle lock = take(node.locks(), KEY);

    redis.stepClock(Duration.ofMinutes(-10));
    redis.freeze();
    assertUnavailable(node.locks(), "other");
    redis.thaw();

    assertThat(assertLocksFlowWithin(SOON, node)).isGreaterThan(lock.fencingToken());
    assertThat(storeOf(node).recoveries()).isZero();
    lock.close();
  }

  @Test
  void requestsThatArriveLateFailNoCallAndBeginNoRecovery() {
    RedisServer redis = own(RedisServer.start());
    LockNode node = readyNode(redis.springProperties(), "distributed-lock.redis-timeout=10s");
    LockHandle reader = take(node.locks(), "shared", LockOptions.defaults().shared());

    redis.commands().clientPause(2_500);
    CompletableFuture<?> release = CompletableFuture.runAsync(reader::close);
    take(node.locks(), KEY).close();

    assertThat(release).succeedsWithin(PATIENTLY);
    assertThat(storeOf(node).recoveries()).isZero();
  }

  @Test
  void readersThatHaveGoneKeepNoKeyBusyWhenItsSlotLeavesAFastClock() {
    ClusterRedis cluster = own(SteppableClocks.forServersOf(ClusterRedis::start));
    RedisServer target = putThePrimaryAhead(cluster);
    LockNode node = readyNode(cluster.springProperties());
    LockOptions reading = LockOptions.defaults().shared().withLeaseTime(Duration.ofSeconds(5));
    // A minimum hold ends by expiry, as a dead node's hold does.
    take(node.locks(), KEY, reading.withMinHoldTime(Duration.ofSeconds(5))).close();

    cluster.moveSlot(ClusterRedis.slotOf(REDIS_KEY), target);
    take(node.locks(), KEY, reading).close();

    try (LockHandle writer = node.locks().acquire(KEY, Duration.ofSeconds(10))) {
      assertThat(writer.isHeld()).isTrue();
    }
  }

  @Test
  void tokensKeepRisingWhenASlotLeavesAFastClockAndItsNewPrimaryForgets() {
    ClusterRedis cluster = own(SteppableClocks.forServersOf(ClusterRedis::start));
    RedisServer target = putThePrimaryAhead(cluster);
    LockNode node = readyNode(cluster.springProperties());
    LockHandle before = node.locks().acquire(KEY, PATIENTLY);
    before.close();

    cluster.moveSlot(ClusterRedis.slotOf(REDIS_KEY), target);
    target.restart();

    try (LockHandle after = node.locks().acquire(KEY, PATIENTLY)) {
      assertThat(after.fencingToken()).isGreaterThan(before.fencingToken());
    }
  }

  /** Returns another primary than the key's. */
  private static RedisServer putThePrimaryAhead(ClusterRedis cluster) {
    RedisServer ahead = cluster.primaryOf(REDIS_KEY);
    ahead.stepClock(Duration.ofMinutes(5));
    cluster.awaitCalm();
    return cluster.primaries().stream()
        .filter(node -> !node.equals(ahead))
        .findFirst()
        .orElseThrow();
  }
}
