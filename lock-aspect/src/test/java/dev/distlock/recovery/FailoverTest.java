package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.faults.Traffic;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sentinel with two replicas and three sentinels. */
@Tag("matrix")
class FailoverTest extends RecoveryFixture {
  private static final String INSIDE = "spring.data.redis.client-name=inside";

  private final SentinelRedis redis = own(SentinelRedis.startBehindProxies(2, 3));
  private final Map<String, String> settings = redis.springProperties();

  @Test
  void plannedFailoverLosesNoHolderAndStrandsNoKey() {
    LockNode one = readyNode(settings);
    LockNode two = readyNode(settings);
    List<String> keys = IntStream.range(0, 13).mapToObj(i -> "k" + i).toList();
    Traffic traffic = own(new Traffic(keys, one, two));
    LockHandle throughout = take(one.locks(), KEY);

    redis.failover();

    long start = System.nanoTime();
    eventually().until(() -> storeOf(one).recoveries() > 0 && storeOf(two).recoveries() > 0);
    traffic.awaitProgress();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(6));
    assertStillHeld(two, throughout);
    throughout.close();
    assertThat(traffic.failures()).isEmpty();
  }

  @Test
  void laggingReplicaThatIsPromotedGetsTheLocksThatItMissed() {
    LockNode one = readyNode(settings, INSIDE);
    LockNode two = readyNode(settings, INSIDE);
    LockHandle released = take(one.locks(), "released");
    eventually()
        .until(
            () ->
                redis.replicas().stream()
                    .allMatch(replica -> replica.commands().exists("lock:released") == 1));
    RedisServer old = redis.primary();
    old.proxy().partition("inside", true);
    released.close();
    LockHandle missed = take(one.locks(), KEY);

    redis.killPrimary();

    assertThat(assertLocksFlowWithin(Duration.ofSeconds(2), two))
        .isGreaterThan(missed.fencingToken());
    assertStillHeld(two, missed);
    take(two.locks(), "released").close();
    missed.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nodesThatStillReachAnIsolatedPrimaryLeaveItWithTheirLocks(boolean silently) {
    LockNode one = readyNode(settings, INSIDE);
    LockNode two = readyNode(settings, INSIDE);
    LockNode outside = readyNode(settings);
    Traffic traffic = own(new Traffic(BUSY_KEYS, one, two, outside));
    RedisServer old = redis.primary();

    old.proxy().partition("inside", silently);
    LockHandle missed = take(one.locks(), KEY);
    redis.awaitPrimaryOtherThan(old);

    assertLocksFlowWithin(Duration.ofSeconds(4), outside);
    traffic.awaitProgress();
    assertThat(old.info("role")).isEqualTo("master");
    assertStillHeld(outside, missed);
    missed.close();
  }

  @Test
  void majorityGoesOnOnceTheOldSideWithItsSentinelCanNoLongerBelieve() {
    List<FaultProxy> toMajority =
        redis.sentinels().stream().limit(2).map(s -> own(FaultProxy.start(s.port()))).toList();
    String sentinels =
        own(redis.startStraySentinel("inside")).address()
            + toMajority.stream()
                .map(proxy -> "," + Ports.HOST + ":" + proxy.port())
                .collect(joining());
    LockNode inside = readyNode(settings, INSIDE, "spring.data.redis.sentinel.nodes=" + sentinels);
    LockNode outside = readyNode(settings);
    own(new Traffic(BUSY_KEYS, inside, outside));
    RedisServer old = redis.primary();

    toMajority.forEach(RecoveryFixture::cut);
    old.proxy().partition("inside", true);
    LockHandle stranded = take(inside.locks(), KEY);
    redis.awaitPrimaryOtherThan(old);

    try (LockHandle successor = outside.locks().acquire(KEY, SESSION_TIME.plusSeconds(6))) {
      assertThat(stranded.isHeld()).isFalse();
      assertThat(successor.fencingToken()).isGreaterThan(stranded.fencingToken());
      assertUnavailable(inside.locks(), "free").withMessageContaining("still the primary");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"replicas stall", "replicas leave", "sentinels stop"})
  void noCallFailsWhileThePrimaryIsWell(String event) {
    LockNode node = readyNode(settings);

    switch (event) {
      case "replicas stall" -> redis.replicas().forEach(RedisServer::freeze);
      case "replicas leave" -> redis.replicas().forEach(RedisServer::kill);
      default -> redis.sentinels().forEach(RedisServer::kill);
    }

    eventually().during(Duration.ofSeconds(7)).untilAsserted(() -> take(node.locks(), KEY).close());
    assertThat(storeOf(node).recoveries()).isZero();
  }
}
