package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.NotReadablePropertyException;

/** A driver that cannot wait for replicas, or a user who may not lock, is told so. */
@Tag("matrix")
class UnsupportedSettingsTest extends Fixture {

  private static final String SLOW_START = "distributed-lock.redis-timeout=20s";

  @Test
  void redissonDoesNotStartWithANumberOfAcknowledgements() {
    RedisServer redis = own(RedisServer.start());

    assertStartFails(
        with(redis.springProperties(), "distributed-lock.replica-acks=1"),
        Factories.OfRedisson.class);
  }

  @Test
  void keyOutsideTheUsersAclNamesTheFix() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));

    assertUnavailable(
            node(Acl.asUser(redis.springProperties()), "distributed-lock.key-prefix=other:")
                .locks(),
            KEY)
        .withMessageContaining("ACL");
  }

  @Test
  void wrongPasswordIsNamed() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));

    DistributedLocks locks =
        node(Acl.asUser(redis.springProperties()), "spring.data.redis.password=guess").locks();

    // On a busy machine Lettuce now and then reports only that the handshake has ended.
    eventually()
        .untilAsserted(() -> assertUnavailable(locks, KEY).withMessageContaining("WRONGPASS"));
  }

  @Test
  void redissonWorksBesideAReplicaAndPutsItsLocksBack() {
    RedisServer primary = own(RedisServer.start());
    own(primary.startReplica());
    DistributedLocks locks =
        own(LockNode.start(primary.springProperties(), Factories.OfRedisson.class)).locks();
    DistributedLocks other = readyNode(primary.springProperties()).locks();

    try (LockHandle lock = locks.acquire(KEY, PATIENTLY)) {
      primary.restart();

      other.acquire("free", PATIENTLY).close();
      assertThat(other.tryAcquire(lock.key())).isEmpty();
    }
  }

  @Test
  void lettuceWhoseSettingsCannotBeReadStopsTheStart() {
    RedisServer redis = own(RedisServer.start());

    assertThatThrownBy(
            () -> own(LockNode.start(redis.springProperties(), Factories.OfUnreadableClient.class)))
        .hasRootCauseInstanceOf(NotReadablePropertyException.class)
        .cause()
        .hasMessageContainingAll("'redisURI'", "@LockConnectionFactory");
  }

  @Test
  void lettuceWhoseSettingsCannotBeReadLendsItsConnectionsBehindADecorator() {
    RedisServer redis = own(RedisServer.start());
    LockNode node =
        own(LockNode.start(redis.springProperties(), Factories.OfDecoratedUnreadableClient.class));

    try (LockHandle lock = node.locks().acquire(KEY, PATIENTLY)) {
      assertThat(redis.commands().get("lock:" + lock.key())).isNotNull();
    }
  }

  private void assertStartFails(Map<String, String> settings, Class<?>... beans) {
    assertThatThrownBy(() -> own(LockNode.start(with(settings, SLOW_START), beans)))
        .rootCause()
        .hasMessageContaining("Remove the setting");
  }
}
