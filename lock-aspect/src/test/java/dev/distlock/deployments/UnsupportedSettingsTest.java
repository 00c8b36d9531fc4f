package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLocks;
import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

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
  void redissonAndAStaticReplicaListDoNotStartBesideAReplica() {
    RedisServer primary = own(RedisServer.start());
    Map<String, String> settings =
        with(primary.springProperties(), "replica-port=" + own(primary.startReplica()).port());

    assertStartFails(settings, Factories.OfRedisson.class);
    assertStartFails(settings, Factories.OfStaticReplicas.class);
  }

  @Test
  void redissonRefusesLocksOnceAReplicaHasJoined() {
    RedisServer primary = own(RedisServer.start());
    DistributedLocks locks =
        own(LockNode.start(primary.springProperties(), Factories.OfRedisson.class)).locks();
    locks.acquire(KEY, PATIENTLY).close();

    own(primary.startReplica());

    eventually()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> take(locks, KEY).close())
                    .hasMessageContaining("replica-acks=0"));
  }

  @Test
  void jedisDoesNotStartOnAClusterWithReplicasWhicheverNodeItAsks() {
    ClusterRedis cluster = own(ClusterRedis.startWithReplicas());

    for (int i = 0; i < 6; i++) {
      assertStartFails(with(cluster.springProperties(), "spring.data.redis.client-type=jedis"));
    }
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

    assertUnavailable(
            node(Acl.asUser(redis.springProperties()), "spring.data.redis.password=guess").locks(),
            KEY)
        .withMessageContaining("WRONGPASS");
  }

  private void assertStartFails(Map<String, String> settings, Class<?>... beans) {
    assertThatThrownBy(() -> own(LockNode.start(with(settings, SLOW_START), beans)))
        .rootCause()
        .hasMessageContaining("distributed-lock.replica-acks=0");
  }
}
