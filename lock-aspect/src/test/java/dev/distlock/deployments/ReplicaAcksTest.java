package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.faults.Fixture;
import dev.distlock.faults.Promise;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.support.Background;
import dev.distlock.support.EngineCalls;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("matrix")
class ReplicaAcksTest extends Fixture {

  private static final String ACKS = "distributed-lock.replica-acks=";

  private final RedisServer primary = own(Acl.startServer(Acl.CAUTIOUS));
  private final Map<String, String> settings = with(primary.springProperties(), ACKS + 1);

  @Test
  void acquireThatAPromotedReplicaMissedNeverSucceeded() {
    RedisServer replica = own(primary.startReplica());
    DistributedLocks locks = readyNode(settings).locks();
    LockHandle acknowledged = take(locks, "acknowledged");

    replica.commands().replicaofNoOne();

    assertUnavailable(locks, KEY).withMessageContaining("replica");
    assertThat(replica.commands().get(REDIS_KEY)).isNull();
    assertThat(replica.commands().get("lock:" + acknowledged.key())).isNotNull();
  }

  @Test
  void lastPermitGoesToOneOfTwoCallersThoughTheOtherHearsFirst() {
    own(primary.startReplica());
    LockOptions twoPermits = LockOptions.defaults().shared(2);
    own(take(readyNode(settings).locks(), KEY, twoPermits));
    LockNode node = readyNode(settings, "distributed-lock.redis-timeout=20s");
    LockEngine engine = node.bean(LockRuntime.class).engine();
    LeaseSpec terms = new LeaseSpec(true, 2, 30_000, 0);

    primary.freeze();
    var first = EngineCalls.acquire(engine, List.of(KEY), terms, 0);
    var second = EngineCalls.acquire(engine, List.of(KEY), terms, 0);
    primary.thaw();

    assertThat(second).failsWithin(PATIENTLY);
    assertThat(first).succeedsWithin(PATIENTLY);
    first.join().forEach(Hold::abandon);
  }

  @Test
  void replicaThatLacksAKeyDoesNotCallItLost() {
    LockNode misled = node(own(primary.startReplica()).springProperties());
    LockStore store = misled.bean(LockRuntime.class).store();
    Owner owner = new Owner(1, KEY, new LeaseSpec(false, 1, 30_000, 0));

    assertThat(store.renew(owner, 30_000, true)).failsWithin(PATIENTLY);
    assertThat(store.release(owner, 0, false)).failsWithin(PATIENTLY);
  }

  @Test
  void renewalThatNoReplicaAcknowledgesDoesNotExtendTheLease() {
    RedisServer replica = own(primary.startReplica());
    LockHandle lock = take(readyNode(settings).locks(), KEY, lease(2));
    assertHeldFor(2, lock);

    replica.freeze();

    eventually().atMost(Duration.ofSeconds(5)).until(() -> !lock.isHeld());
    assertThatExceptionOfType(LockLostException.class).isThrownBy(lock::close);
  }

  @Test
  void grantCountsOnlyOnceAReplicaHasIt() {
    RedisServer replica = own(primary.startReplica());
    LockHandle first = take(readyNode(settings).locks(), KEY);
    Background<LockHandle> turn = joinLine(readyNode(settings));
    eventually().until(() -> !primary.commands().pubsubChannels().isEmpty());
    replica.freeze();

    first.close();

    assertThat(primary.commands().get(REDIS_KEY)).as("granted on the primary").isNotNull();
    eventually().during(Duration.ofSeconds(1)).until(() -> !turn.isDone());
    replica.thaw();
    turn.result().close();
  }

  @Test
  void numberFailsClosedUntilThatManyReplicasAreThere() {
    own(primary.startReplica());
    readyNode(settings);
    DistributedLocks locks = node(settings, ACKS + 2).locks();
    Promise.RECOVERY.isKept(
        () -> assertUnavailable(locks, KEY).withMessageContaining("1 of 2 replicas"));

    own(primary.startReplica());

    assertRecovers(locks);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "auto"})
  void noReplicaIsAwaitedWithoutANumber(String setting) {
    own(primary.startReplica()).freeze();
    LockNode node = readyNode(settings, ACKS + setting);

    take(node.locks(), KEY).close();

    assertThat(calls(primary, "wait")).isZero();
  }
}
