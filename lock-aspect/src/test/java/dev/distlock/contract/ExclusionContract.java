package dev.distlock.contract;

import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.support.Locked;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

interface ExclusionContract extends Topic {

  @Test
  default void contendingCallsOnTwoNodesLoseNoUpdate() {
    String key = freshKey();
    AtomicInteger count = new AtomicInteger();
    Locked.Body<Object, RuntimeException> racyIncrement =
        () -> {
          int seen = count.get();
          LockSupport.parkNanos(50_000);
          return count.getAndSet(seen + 1);
        };

    inParallel(
        8,
        thread -> {
          for (int i = 0; i < 50; i++) {
            fleet().locked(thread).waiting(key, racyIncrement);
          }
        });

    assertThat(count).hasValue(400);
    assertFree(key);
  }

  @ParameterizedTest
  @ValueSource(ints = {A, B})
  default void busyKeyIsRefusedWithoutRunningTheBody(int node) {
    String key = freshKey();
    try (LockHandle holder = fleet().hold(A, key)) {
      assertThatThrownBy(() -> fleet().locked(node).failFast(key, mustNotRun()))
          .isInstanceOfSatisfying(
              LockBusyException.class, busy -> assertThat(busy.key()).isEqualTo(key));
      assertThat(fleet().locks(node).tryAcquire(key)).isEmpty();
      assertThat(holder.isHeld()).isTrue();
    }
  }

  @Test
  default void keyIsTakenDuringTheBodyAndFreeOnReturn() {
    String key = freshKey();

    boolean freeInside = fleet().locked(A).failFast(key, () -> fleet().isFree(B, key));

    assertThat(freeInside).isFalse();
    assertFree(key);
  }

  @Test
  default void checkedExceptionPassesUnchangedAndFreesTheKey() {
    String key = freshKey();
    IOException failure = new IOException("disk full");
    Locked.Body<Object, IOException> failing =
        () -> {
          throw failure;
        };

    assertThatThrownBy(() -> fleet().locked(A).failFast(key, failing)).isSameAs(failure);
    assertFree(key);
  }

  @Test
  default void handleClosesOnAnyThreadAndOnlyOnce() {
    String key = freshKey();
    LockHandle first = fleet().hold(A, key);

    inParallel(1, thread -> first.close());

    assertThat(first.isHeld()).isFalse();
    try (LockHandle second = fleet().hold(A, key)) {
      first.close();
      assertTaken(second.key());
    }
  }
}
