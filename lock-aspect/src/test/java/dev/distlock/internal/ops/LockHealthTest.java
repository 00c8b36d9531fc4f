package dev.distlock.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;

class LockHealthTest {

  private static RedisServer redis;
  private static LockNode node;

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    node = Operated.start(redis.springProperties());
    node.locks().acquire("first", Duration.ofSeconds(20)).close();
  }

  @AfterAll
  static void stop() {
    node.close();
    redis.close();
  }

  @AfterEach
  void restore() {
    redis.commands().aclSetuser("default", AclSetuserArgs.Builder.allCommands());
    limit(redis, "noeviction", "0");
  }

  private static void limit(RedisServer server, String policy, String memory) {
    server.commands().configSet("maxmemory-policy", policy);
    server.commands().configSet("maxmemory", memory);
  }

  private static Health health(LockNode of) {
    return of.bean(HealthIndicator.class).health();
  }

  @ParameterizedTest
  @CsvSource({
    "noeviction,1gb,noeviction",
    "volatile-lru,1gb,volatile-lru",
    "allkeys-lfu,0,noeviction"
  })
  void policyInForceIsShownAndNeedsNoWarning(String policy, String memory, String shown) {
    limit(redis, policy, memory);

    await()
        .untilAsserted(
            () -> assertThat(health(node).getDetails()).containsEntry("evictionPolicy", shown));

    assertThat(health(node).getStatus()).isEqualTo(Status.UP);
    assertThat(health(node).getDetails()).doesNotContainKey("warning");
  }

  @Test
  void fullMemoryIsDown() {
    limit(redis, "noeviction", "1");

    assertThat(health(node).getStatus()).isEqualTo(Status.DOWN);
    assertThat(health(node).getDetails().get("error")).asString().contains("OOM");
  }

  @Test
  void missingReplicaIsDownWhereANumberAsksForIt() {
    try (LockNode strict =
        Operated.start(redis.springProperties(), Map.of("distributed-lock.replica-acks", "1"))) {
      await()
          .untilAsserted(
              () ->
                  assertThat(health(strict).getDetails().get("error"))
                      .asString()
                      .contains("0 of 1 replicas"));
      assertThat(health(strict).getStatus()).isEqualTo(Status.DOWN);
    }
  }

  @Test
  void recoveryIsUpAndNamesTheNodeThatIsAwaited() {
    try (RedisServer own = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(own.port());
        LockNode present = Operated.start(own.springProperties());
        LockNode absent = Operated.start(proxy.springProperties())) {
      absent.locks().acquire("first", Duration.ofSeconds(20)).close();
      RedisLockStore store = (RedisLockStore) present.bean(LockRuntime.class).store();
      await().until(() -> store.rolls().get(0).nodes().size() == 2);
      proxy.refuseNew();
      proxy.cutConnections();
      own.commands().flushall();

      await()
          .untilAsserted(
              () ->
                  assertThat(health(present).getDetails().get("recovery"))
                      .asString()
                      .contains("Waiting for"));
      assertThat(health(present).getStatus()).isEqualTo(Status.UP);
      Map<String, Object> report = new LocksEndpoint(present.bean(LockRuntime.class)).locks(null);
      RollStatus roll = Operated.list(report, "rolls", RollStatus.class).get(0);
      assertThat(roll.nodes()).hasSize(2).containsAll(roll.awaited());
      var meters = new SimpleMeterRegistry();
      present.bean(LockMeters.class).bindTo(meters);
      assertThat(meters.get("distributed.lock.recoveries").functionCounter().count()).isOne();
    }
  }

  /** The application's own connection would wait for 60 s. */
  @Test
  @Timeout(30)
  void frozenRedisIsDownUntilItAnswersAgain() {
    redis.freeze();
    try {
      Health health = health(node);
      assertThat(health.getStatus()).isEqualTo(Status.DOWN);
      assertThat(health.getDetails()).containsKey("error");
    } finally {
      redis.thaw();
    }
    await().until(() -> health(node).getStatus().equals(Status.UP));
  }

  @Tag("matrix")
  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void oneEvictingShardOfAClusterIsEnoughForAWarning(String client) {
    try (ClusterRedis cluster = ClusterRedis.start();
        LockNode clustered =
            Operated.start(
                cluster.springProperties(), Map.of("spring.data.redis.client-type", client))) {
      limit(cluster.primaries().get(1), "allkeys-lru", "1gb");

      await()
          .untilAsserted(
              () ->
                  assertThat(health(clustered).getDetails())
                      .containsEntry("evictionPolicy", "allkeys-lru, noeviction")
                      .containsKey("warning"));
    }
  }

  @Test
  void localStoreIsNamed() {
    try (LockNode local = Operated.start(LockNode.LOCAL)) {
      assertThat(health(local)).isEqualTo(Health.up().withDetail("store", "local").build());
    }
  }

  @Test
  void indicatorCanBeSwitchedOff() {
    try (LockNode off =
        Operated.start(
            LockNode.LOCAL, Map.of("management.health.distributedlock.enabled", "false"))) {
      assertThat(off.context().getBeansOfType(HealthIndicator.class)).isEmpty();
    }
  }
}
