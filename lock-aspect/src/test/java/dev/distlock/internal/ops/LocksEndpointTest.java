package dev.distlock.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.support.LockNode;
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

  private static KeyReport report(String key) {
    return (KeyReport) endpoint.locks(key);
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
    await().until(() -> report("order/1").lineLength() == 1);

    KeyReport report = report("order/1");
    assertThat(report.held()).isTrue();
    assertThat(report.millisLeft()).isBetween(1L, 30_000L);
    assertThat(report.waitersOnThisNode()).isOne();
    assertThat(report.holders()).hasSize(1);
    assertThat(report.holders().get(0).pid()).isEqualTo(ProcessHandle.current().pid());
    assertThat(report.holders().get(0).host()).isNotBlank();

    held.close();
    waiter.join();
    assertThat(report("order/1").held()).isFalse();
  }

  @Test
  void foreignOwnerValueIsCutShort() {
    redis.commands().set("lock:legacy", "x".repeat(100_000));

    KeyReport.Holder holder = report("legacy").holders().get(0);
    assertThat(holder.owner()).startsWith("xxx").hasSizeLessThan(500);
    assertThat(holder.pid()).isNull();
  }

  @Test
  void listIsBoundedButItsTotalsAreNot() {
    List<String> keys = IntStream.range(0, 250).mapToObj(i -> "many:" + i).toList();
    try (LockHandle held = here.locks().acquire(keys, LockOptions.defaults())) {
      NodeReport report = (NodeReport) endpoint.locks(null);
      assertThat(report.holders()).isEqualTo(held.keys().size());
      assertThat(report.locks()).hasSize(100);
    }
  }

  @Test
  void holderLearnsOfAForcedReleaseAsALoss() {
    LockHandle held = there.locks().acquire("stuck", Duration.ZERO);

    assertThat(endpoint.free("stuck").freed()).isTrue();
    await().until(() -> !held.isHeld());
    assertThatThrownBy(held::close).isInstanceOf(LockLostException.class);
    assertThat(endpoint.free("stuck").freed()).isFalse();
  }

  @Test
  void blankKeyIsABadRequest() {
    assertThatThrownBy(() -> endpoint.free(" "))
        .isInstanceOf(InvalidEndpointRequestException.class)
        .hasMessageContaining("blank");
  }
}
