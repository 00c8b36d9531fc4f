package dev.distlock.holding;

import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockKeyException;
import dev.distlock.LockOptions;
import dev.distlock.LockStatus;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.test.TestLocks;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class InspectTest extends OnRedis {

  @Test
  void anyNodeSeesTheHolderAndTheRestOfAMinimumHold() {
    String key = freshKey();
    assertThat(fleet.locks(1).inspect(key)).isEmpty();

    try (LockHandle lock =
        fleet.acquire(0, key, LockOptions.defaults().withMinHoldTime(Duration.ofHours(1)))) {
      LockStatus status = fleet.locks(1).inspect(key).orElseThrow();
      assertThat(status.holders())
          .map(LockStatus.Holder::pid)
          .containsExactly(ProcessHandle.current().pid());
    }

    LockStatus resting = fleet.locks(1).inspect(key).orElseThrow();
    assertThat(resting.holders()).isEmpty();
    assertThat(resting.expiresIn()).isBetween(Duration.ofMinutes(55), Duration.ofMinutes(61));
  }

  @Test
  void handWrittenKeyWithNoExpiryLastsForEver() {
    String key = freshKey();
    redis.commands().set("lock:" + key, "theirs");

    LockStatus status = fleet.locks(0).inspect(key).orElseThrow();

    assertThat(status.holders()).containsExactly(new LockStatus.Holder("theirs", null, null));
    assertThat(status.expiresIn()).isEqualTo(ChronoUnit.FOREVER.getDuration());
  }

  @Test
  void pollingMakesNoCallBusy() {
    String key = freshKey();
    AtomicBoolean polling = new AtomicBoolean(true);
    Background<Integer> polls =
        Background.start(
            () -> {
              int count = 0;
              for (; polling.get(); count++) {
                fleet.locks(1).inspect(key);
              }
              return count;
            });
    try {
      for (int i = 0; i < 500; i++) {
        fleet.hold(0, key).close();
      }
    } finally {
      polling.set(false);
    }
    assertThat(polls.result()).isPositive();
  }

  @Test
  void nodeThatHasJustStartedCanInspect() {
    try (LockNode node = LockNode.start(redis.springProperties())) {
      assertThat(node.locks().inspect(freshKey())).isEmpty();
    }
  }

  @Test
  void localStoreShowsWhatTestsPretend() {
    try (LockNode node = LockNode.start(LockNode.LOCAL)) {
      node.bean(TestLocks.class).makeBusy("sync");
      assertThat(node.locks().inspect("sync")).isPresent();
      assertThatThrownBy(() -> node.locks().inspect(" ")).isInstanceOf(LockKeyException.class);

      node.bean(TestLocks.class).makeUnavailable();
      assertThatThrownBy(() -> node.locks().inspect("sync"))
          .isInstanceOf(LockUnavailableException.class);
    }
  }
}
