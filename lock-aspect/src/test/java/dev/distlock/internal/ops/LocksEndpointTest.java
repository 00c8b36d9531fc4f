package dev.distlock.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.LockStatus;
import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** HTTP, and the access that each operation needs, are checked by the application in .ci. */
class LocksEndpointTest {

  private static RedisServer redis;
  private static LockNode here;
  private static LockNode there;
  private static LocksEndpoint endpoint;

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    here =
        Operated.start(
            redis.springProperties(),
            Map.of("management.endpoints.web.exposure.include", "distributedlocks"));
    there = Operated.start(redis.springProperties());
    endpoint = here.bean(LocksEndpoint.class);
  }

  @AfterAll
  static void stop() {
    here.close();
    there.close();
    redis.close();
  }

  private static List<LockStatus.Holder> holders(Map<String, Object> report) {
    return Operated.list(report, "holders", LockStatus.Holder.class);
  }

  @Test
  void endpointDoesNotExistUntilItIsExposed() {
    assertThat(there.context().getBeansOfType(LocksEndpoint.class)).isEmpty();
  }

  @Test
  void keyShowsItsHolderOnAnotherNodeAndItsLine() {
    LockHandle held = there.locks().acquire("order/1", Duration.ZERO);
    var waiter =
        CompletableFuture.runAsync(
            () -> here.locks().acquire("order/1", Duration.ofSeconds(30)).close());
    await().until(() -> endpoint.locks("order/1").get("lineLength").equals(1));

    Map<String, Object> report = endpoint.locks("order/1");
    assertThat(report)
        .isInstanceOf(OperationResponseBody.class)
        .containsOnlyKeys(
            "key", "held", "shared", "holders", "millisLeft", "lineLength", "waitersOnThisNode")
        .containsEntry("held", true)
        .containsEntry("waitersOnThisNode", 1);
    assertThat((Long) report.get("millisLeft")).isBetween(1L, 30_000L);
    assertThat(holders(report)).hasSize(1);
    assertThat(holders(report).get(0).pid()).isEqualTo(ProcessHandle.current().pid());
    assertThat(holders(report).get(0).host()).isNotBlank();

    held.close();
    waiter.join();
    assertThat(endpoint.locks("order/1")).containsEntry("held", false);
  }

  @Test
  void foreignOwnerValueIsCutShort() {
    redis.commands().set("lock:legacy", "x".repeat(100_000));

    LockStatus.Holder holder = holders(endpoint.locks("legacy")).get(0);
    assertThat(holder.owner()).startsWith("xxx").hasSizeLessThan(500);
    assertThat(holder.pid()).isNull();
    assertThat(endpoint.locks("legacy")).containsEntry("millisLeft", -1L);
  }

  @Test
  void listIsBoundedButItsTotalsAreNot() {
    List<String> keys = IntStream.range(0, 250).mapToObj(i -> "many:" + i).toList();
    try (LockHandle held = here.locks().acquire(keys, LockOptions.defaults())) {
      Map<String, Object> report = endpoint.locks(null);
      assertThat(report)
          .containsOnlyKeys("keys", "holders", "waiters", "losses", "locks", "rolls")
          .containsEntry("holders", held.keys().size());
      assertThat(Operated.list(report, "locks", KeyActivity.class)).hasSize(100);
    }
  }

  @Test
  void holderLearnsOfAForcedReleaseAsALoss() {
    LockHandle held = there.locks().acquire("stuck", Duration.ZERO);

    assertThat(endpoint.force("stuck", null)).isEqualTo(Map.of("key", "stuck", "freed", true));
    await().until(() -> !held.isHeld());
    assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
    assertThat(endpoint.force("stuck", null)).isEqualTo(Map.of("key", "stuck", "freed", false));
  }

  @Test
  void blankKeyIsABadRequest() {
    assertThatThrownBy(() -> endpoint.force(" ", null))
        .isInstanceOf(InvalidEndpointRequestException.class)
        .hasMessageContaining("blank");
  }

  @Test
  void forceNeedsEitherAKeyOrANode() {
    assertThatThrownBy(() -> endpoint.force(null, null)).hasMessageContaining("either");
    assertThatThrownBy(() -> endpoint.force("key", "node")).hasMessageContaining("either");
  }

  @Test
  void operatorGivesUpOnADeadNodeWithALongSession() {
    try (FaultProxy link = FaultProxy.start(redis.port());
        LockNode dead =
            Operated.start(
                link.springProperties(),
                Map.of(
                    "distributed-lock.session-time",
                    "1h",
                    "distributed-lock.redis-timeout",
                    "500ms"))) {
      dead.locks().acquire("first", Duration.ofSeconds(30)).close();
      await().until(() -> roll().nodes().size() == 3);
      link.refuseNew();
      link.cutConnections();
      redis.commands().flushall();

      assertThatThrownBy(() -> here.locks().acquire("next", Duration.ofSeconds(3)))
          .hasMessageMatching(".*ends within 36\\d\\d s.*")
          .hasMessageNotContaining("@");
      String name = roll().awaited().get(0);
      assertThat(endpoint.force(null, "other"))
          .isEqualTo(Map.of("node", "other", "awaited", false));
      assertThat(endpoint.force(null, name)).isEqualTo(Map.of("node", name, "awaited", true));

      there.locks().acquire("next", Duration.ofSeconds(3)).close();
    }
  }

  private static RollStatus roll() {
    return Operated.list(endpoint.locks(null), "rolls", RollStatus.class).get(0);
  }
}
