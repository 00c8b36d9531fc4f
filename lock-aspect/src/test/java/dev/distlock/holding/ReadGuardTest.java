package dev.distlock.holding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a call does with a guard that finds stale reads. */
class ReadGuardTest {

  static class AlwaysStale implements ReadGuard {
    @Override
    public Check keyAcquired(String key, @Nullable Invocation invocation) {
      return new Check() {
        @Override
        public void workEnded() {
          throw new IllegalStateException("stale under " + key);
        }
      };
    }
  }

  private final LockNode node = LockNode.start(LockNode.LOCAL, Locked.class, AlwaysStale.class);
  private final Locked locked = node.bean(Locked.class);

  @AfterEach
  void close() {
    node.close();
  }

  @Test
  void bodyThatReturnsFails() {
    assertThatThrownBy(() -> locked.failFast("job", () -> "done")).hasMessage("stale under job");
  }

  @Test
  void bodyThatThrowsIsCheckedTooAndKeepsItsException() {
    IOException failure = new IOException("thrown by the test");
    Locked.Body<Object, IOException> failing =
        () -> {
          throw failure;
        };

    assertThatThrownBy(() -> locked.failFast("job", failing)).isSameAs(failure);
    assertThat(failure.getSuppressed()).extracting("message").containsExactly("stale under job");
  }
}
