package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Redis is well, but a new connection to it is slow or refused. */
@Tag("matrix")
class ConnectionsTest extends RecoveryFixture {

  @ParameterizedTest
  @CsvSource({
    "lettuce,requirepass,rotated",
    "lettuce,maxclients,1",
    "jedis,requirepass,rotated",
    "jedis,maxclients,1"
  })
  void stallCostsNoMoreThanItselfWhileNewConnectionsAreRefused(
      String client, String setting, String value) {
    RedisServer redis = own(RedisServer.start("--requirepass", "secret"));
    LockNode node = readyNode(redis.springProperties(), "spring.data.redis.client-type=" + client);
    LockHandle lock = take(node.locks(), KEY);
    redis.commands().configSet(setting, value);

    redis.freeze();
    assertUnavailable(node.locks(), "other");
    redis.thaw();

    assertLocksFlowWithin(Duration.ofSeconds(1), node);
    lock.close();
  }

  @Test
  void errorAndHealthSayWhyANewConnectionIsNeededOnceAReplicaHasGone() {
    RedisServer redis = own(RedisServer.start("--requirepass", "secret"));
    RedisServer replica = own(redis.startReplica("--requirepass", "secret"));
    LockNode node = readyNode(redis.springProperties());
    redis.commands().configSet("requirepass", "rotated");

    replica.kill();

    eventually().until(() -> storeOf(node).rolls().get(0).state() == RollStatus.State.UNAVAILABLE);
    assertUnavailable(node.locks(), KEY)
        .withMessageContainingAll("replica", "new connection", "WRONGPASS");
    assertThat(storeOf(node).rolls().get(0).detail()).contains("new connection", "WRONGPASS");
  }

  @Test
  void firstCallSucceedsThoughTheFirstConnectionTakesFiveSeconds() {
    RedisServer redis = own(RedisServer.start());
    redis.freeze();
    CompletableFuture.runAsync(redis::thaw, CompletableFuture.delayedExecutor(5, SECONDS));

    take(node(redis.springProperties()).locks(), KEY).close();
  }

  @Test
  void loneNodeGetsLocksWhileAReplicaLoadsItsSnapshot() {
    RedisServer redis = own(RedisServer.start("--rdbcompression", "no"));
    IntStream.range(0, 400).forEach(i -> redis.commands().set("data:" + i, "x".repeat(1_024)));
    RedisServer replica =
        own(
            RedisServer.start(
                "--replicaof",
                Ports.HOST,
                "" + redis.port(),
                "--key-load-delay",
                "50000",
                "--loading-process-events-interval-bytes",
                "1024"));
    eventually()
        .until(() -> redis.commands().info("replication").contains("state=online,offset=0"));

    take(node(redis.springProperties()).locks(), KEY).close();

    assertThat(replica.info("loading")).isEqualTo("1");
  }

  @Test
  void addressOfRedisIsInTheStackTraceButNotInTheMessage() {
    String port = "" + Ports.free();
    LockNode node =
        node(Map.of("spring.data.redis.host", Ports.HOST, "spring.data.redis.port", port));

    assertUnavailable(node.locks(), KEY)
        .withMessageNotContainingAny(Ports.HOST, port)
        .withStackTraceContaining(port);
  }
}
