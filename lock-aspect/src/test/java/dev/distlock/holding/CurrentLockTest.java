package dev.distlock.holding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.distlock.DistributedLock;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What {@code current()} gives in an annotated method that took no lock. */
class CurrentLockTest {

  static class Unlocked {
    @DistributedLock(key = "'inner'", condition = "false")
    public String skipped(Supplier<String> body) {
      return body.get();
    }

    @DistributedLock(key = "'inner'", fallback = "instead")
    public String fallingBack(Supplier<String> body) {
      return "ran";
    }

    public String instead(Supplier<String> body) {
      return body.get();
    }
  }

  private final LockNode node = LockNode.start(LockNode.LOCAL, Locked.class, Unlocked.class);
  private final Locked locked = node.bean(Locked.class);
  private final Unlocked unlocked = node.bean(Unlocked.class);

  @AfterEach
  void close() {
    node.close();
  }

  private String currentKey() {
    return node.locks().current().key();
  }

  @Test
  void methodWhoseConditionIsFalseIsNotGivenItsCallersLock() {
    locked.failFast(
        "outer",
        () -> {
          assertThatIllegalStateException()
              .isThrownBy(() -> unlocked.skipped(this::currentKey))
              .withMessageContaining("condition was false");
          return assertThat(currentKey()).isEqualTo("outer");
        });
  }

  @Test
  void fallbackIsNotGivenItsCallersLock() {
    try (var holder = node.locks().acquire("inner", Duration.ZERO)) {
      assertThatIllegalStateException()
          .isThrownBy(() -> locked.failFast("outer", () -> unlocked.fallingBack(this::currentKey)));
      assertThat(holder.isHeld()).isTrue();
    }
  }

  @Test
  void callsBeneathSuchAMethodStillReenter() {
    Supplier<String> nested = () -> locked.failFast("outer", this::currentKey);

    assertThat(locked.failFast("outer", () -> unlocked.skipped(nested))).isEqualTo("outer");
  }
}
