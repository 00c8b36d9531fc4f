package dev.distlock.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.protocol.CommandType;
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
  @CsvSource({"noeviction,1gb,false", "volatile-lru,1gb,true", "allkeys-lfu,0,false"})
  void warnsOnlyOfAPolicyThatCanDropLocks(String policy, String memory, boolean warns) {
    limit(redis, policy, memory);

    Health health = health(node);
    assertThat(health.getStatus()).isEqualTo(Status.UP);
    assertThat(health.getDetails()).containsEntry("evictionPolicy", policy);
    assertThat(health.getDetails().containsKey("warning")).isEqualTo(warns);
  }

  @ParameterizedTest
  @CsvSource({"INFO,volatile-lru", "CONFIG,volatile-lru", "INFO CONFIG,unknown"})
  void deniedCommandsStillGiveAWarning(String denied, String shown) {
    limit(redis, "volatile-lru", "1gb");
    for (String command : denied.split(" ", -1)) {
      redis
          .commands()
          .aclSetuser(
              "default", AclSetuserArgs.Builder.removeCommand(CommandType.valueOf(command)));
    }

    Health health = health(node);
    assertThat(health.getStatus()).isEqualTo(Status.UP);
    assertThat(health.getDetails()).containsEntry("evictionPolicy", shown).containsKey("warning");
  }

  @Test
  void replicaSettingInForceFollowsTheReplicas() {
    assertThat(health(node).getDetails())
        .containsEntry("replicaAcks", "auto")
        .containsEntry("replicaAcksInForce", 0);
    try (RedisServer replica = redis.startReplica()) {
      await("acknowledgements from " + replica)
          .until(() -> health(node).getDetails().get("replicaAcksInForce").equals(1));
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

      assertThat(health(clustered).getDetails())
          .containsEntry("evictionPolicy", "allkeys-lru, noeviction")
          .containsKey("warning");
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
