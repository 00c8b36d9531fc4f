package dev.distlock.deployments;

import static dev.distlock.faults.Promise.RECOVERY;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLockException;
import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.faults.Traffic;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import io.lettuce.core.AclCategory;
import io.lettuce.core.AclSetuserArgs;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class SentinelFailoverTest extends Fixture {

  private static final List<String> KEYS = List.of("a", "b", "c");

  @Test
  void locksSurviveAKilledPrimaryUnderLoad() {
    SentinelRedis redis = own(SentinelRedis.start());
    LockNode one = readyNode(redis.springProperties());
    LockNode two = readyNode(redis.springProperties());
    Traffic traffic = own(new Traffic(KEYS, one, two));

    try (LockHandle throughout = take(one.locks(), KEY)) {
      redis.killPrimary();

      assertRecovers(two.locks());
      traffic.awaitProgress();
      assertThat(two.locks().tryAcquire(throughout.key())).isEmpty();
    }
  }

  @Test
  void oldPrimaryThatStillTakesWritesAdmitsNoSecondHolder() {
    SentinelRedis redis = own(SentinelRedis.start());
    DistributedLocks quiet = readyNode(redis.springProperties()).locks();
    Traffic traffic =
        own(new Traffic(KEYS, node(redis.springProperties()), node(redis.springProperties())));

    redis.failover();

    LockNode newcomer = node(redis.springProperties());
    try (LockHandle lock = newcomer.locks().acquire(KEY, PATIENTLY)) {
      assertThatExceptionOfType(DistributedLockException.class)
          .isThrownBy(() -> take(quiet, lock.key()));
    }
    traffic.join(newcomer);
    RECOVERY.isKeptBy(traffic::awaitProgress);
    traffic.awaitProgress();
  }

  @Test
  void idleNodeLeavesAnOldPrimaryThatNobodyDemotes() {
    SentinelRedis redis = own(SentinelRedis.start());
    DistributedLocks idle = readyNode(redis.springProperties()).locks();
    RedisServer old = redis.primary();
    RedisServer successor = redis.failover();
    // Or a sentinel would soon demote the old primary, which a partition can prevent.
    old.commands()
        .aclSetuser(
            "default",
            new AclSetuserArgs()
                .removeCategory(AclCategory.ADMIN)
                .removeCategory(AclCategory.TRANSACTION));
    successor.commands().set(REDIS_KEY, "another node");

    eventually().during(Duration.ofSeconds(7)).until(() -> old.info("role").equals("master"));

    assertThat(idle.tryAcquire(KEY)).isEmpty();
  }

  @Test
  void frozenSentinelDoesNotHideTheNewPrimary() {
    SentinelRedis redis = own(SentinelRedis.start(1, 3));
    DistributedLocks locks = readyNode(redis.springProperties()).locks();
    RedisServer successor = redis.replicas().get(0);
    RedisServer primary = redis.primary();

    redis.sentinels().get(0).freeze();
    primary.kill();

    eventually().ignoreExceptions().until(() -> successor.info("role").equals("master"));
    // Each attempt that meets the frozen sentinel costs half the timeout.
    try (LockHandle lock = locks.acquire(KEY, Duration.ofSeconds(8))) {
      assertThat(successor.commands().get("lock:" + lock.key())).isNotNull();
    }
  }
}
