package dev.distlock.faults;

import static dev.distlock.faults.Promise.ACQUIRING_ENDS;
import static dev.distlock.faults.Promise.RECOVERY;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.fail;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.Trap;
import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NetworkFaultsTest extends Fixture {

  private final RedisServer redis = own(RedisServer.start());
  private final FaultProxy proxy = own(FaultProxy.start(redis.port()));
  private final LockNode node = readyNode(proxy.springProperties());
  private final DistributedLocks locks = node.locks();

  @Test
  void callerGetsTheLockWhenTheAcquiresReplyIsLost() {
    Trap lostReply = proxy.dropReplyTo(REDIS_KEY);

    take(locks, KEY).close();

    assertThat(lostReply.isSprung()).isTrue();
    assertKeyIsFree();
  }

  @Test
  void keyTakenForACallerThatGaveUpIsFreedOnceRedisIsReachable() {
    proxy.refuseNew();
    proxy.dropReplyTo(REDIS_KEY);
    assertUnavailable(locks, KEY);
    assertThat(redis.commands().get(REDIS_KEY)).isNotNull();

    proxy.heal();

    RECOVERY.isKept(this::assertKeyIsFree);
  }

  @Test
  void lostReplyToAReleaseIsNoLoss() throws Exception {
    Trap lostReply = node.bean(Jobs.class).run(KEY, () -> proxy.dropReplyTo("release"));

    assertThat(lostReply.isSprung()).isTrue();
    assertKeyIsFree();
  }

  @Test
  void releaseThatCannotBeSentFailsNoWorkAndFollowsLater() {
    LockHandle lock = take(locks, KEY);
    proxy.refuseNew();
    proxy.blackHoleExisting();
    lock.close();
    assertThat(redis.commands().get(REDIS_KEY)).isNotNull();

    proxy.heal();

    RECOVERY.isKept(this::assertKeyIsFree);
  }

  @Test
  void frozenRedisFailsTheCallInTimeAndLeavesNoOrphan() {
    // Redis itself refuses an ask that is over a second late, which would leave nothing to clean.
    Jobs jobs =
        readyNode(proxy.springProperties(), "distributed-lock.redis-timeout=600ms")
            .bean(Jobs.class);
    long setsBefore = calls(redis, "set");
    redis.freeze();
    ACQUIRING_ENDS.isKeptBy(
        () ->
            assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> jobs.run(KEY, () -> fail("ran without the lock"))));

    redis.thaw();

    RECOVERY.isKept(
        () -> {
          assertThat(calls(redis, "set")).as("the frozen acquire ran").isGreaterThan(setsBefore);
          assertKeyIsFree();
        });
  }

  @Test
  void acquireThatArrivesAfterItsCleanUpTakesNothing() {
    Trap lateAcquire = proxy.holdRequest(REDIS_KEY);
    locks.acquire(KEY, PATIENTLY).close();
    long lookUps = calls(redis, "exists");

    lateAcquire.deliver();

    eventually().until(() -> calls(redis, "exists") > lookUps);
    assertKeyIsFree();
  }

  @Test
  void halfOpenConnectionIsReplacedBeforeTheLeaseEnds() {
    try (LockHandle lock = take(locks, KEY, lease(4))) {
      proxy.blackHoleExisting();

      assertRecovers(locks);
      assertHeldFor(3, lock);
    }
  }

  @Test
  void holderThatIsCutOffGivesUpBeforeAnotherEnters() {
    DistributedLocks other = readyNode(redis.springProperties()).locks();
    LockHandle cutOff = take(locks, KEY, lease(1));
    proxy.blackHoleNew();
    proxy.blackHoleExisting();

    try (LockHandle successor = other.acquire(KEY, PATIENTLY)) {
      assertThat(cutOff.isHeld()).isFalse();
      assertThat(successor.fencingToken()).isGreaterThan(cutOff.fencingToken());
    }
    proxy.heal();
    assertThatExceptionOfType(LockLostException.class).isThrownBy(cutOff::close);
  }

  @Test
  void halfOpenSubscriptionStopsNoWaiterAndIsReplaced() {
    DistributedLocks other = readyNode(redis.springProperties()).locks();
    eventually().until(() -> subscribersAfterAGrantBehind(other) == 1);

    // The command connection is soon replaced, which leaves only the subscription half-open.
    proxy.blackHoleExisting();
    assertRecovers(locks);

    eventually().until(() -> subscribersAfterAGrantBehind(other) == 2);
  }

  @Test
  void killedConnectionsFailNoCall() {
    Traffic traffic = own(new Traffic(List.of("a", "b"), node, node(redis.springProperties())));

    for (int i = 0; i < 4; i++) {
      redis.commands().clientKill(KillArgs.Builder.typePubsub());
      assertThat(redis.commands().clientKill(KillArgs.Builder.typeNormal())).isPositive();
      traffic.awaitProgress();
    }

    assertThat(traffic.failures()).isEmpty();
  }

  @Test
  void connectionToADemotedPrimaryIsDroppedForWhereItsAddressNowLeads() {
    RedisServer successor = own(RedisServer.start());
    proxy.redirect(successor.port());

    redis.commands().replicaof(Ports.HOST, successor.port());

    assertRecovers(locks);
  }

  @Test
  @Tag("matrix")
  void redisThatTakesMostOfTheTimeoutToAnswerStillGivesOutLocks() {
    try (LockHandle held = take(locks, "held")) {
      proxy.delay(Duration.ofMillis(1_200));

      // The first call still rides on what was known before the delay.
      for (int call = 0; call < 3; call++) {
        locks.acquire(KEY, Duration.ofSeconds(25)).close();
      }

      assertThat(held.isHeld()).isTrue();
      proxy.heal();
    }
  }

  private long subscribersAfterAGrantBehind(DistributedLocks other) {
    LockHandle ahead = take(other, KEY);
    Background<LockHandle> turn = joinLine(node);
    ahead.close();
    Promise.LINE_MOVES.isKeptBy(() -> turn.result().close());
    return redis.commands().clientList().lines().filter(line -> line.contains(" sub=1 ")).count();
  }

  private void assertKeyIsFree() {
    assertThat(redis.commands().get(REDIS_KEY)).isNull();
  }
}
