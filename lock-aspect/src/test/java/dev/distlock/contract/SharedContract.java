package dev.distlock.contract;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLockException;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.support.Locked;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

interface SharedContract extends Topic {

  @Test
  default void writerIsKeptOutUntilTheLastReaderLeaves() {
    String key = freshKey();
    LockHandle first = fleet().acquire(A, key, SHARED);
    LockHandle last = fleet().acquire(A, key, SHARED);
    fleet().acquire(B, key, SHARED).close();

    first.close();
    assertTaken(key);

    last.close();
    assertFree(key);
  }

  @Test
  default void readerIsKeptOutByAWriter() {
    try (LockHandle writer = fleet().hold(A, freshKey())) {
      assertBusy(A, writer.key(), SHARED);
      assertBusy(B, writer.key(), SHARED);
    }
  }

  @Test
  default void permitsCapTheHoldersAcrossNodes() {
    String key = freshKey();
    LockOptions two = SHARED.shared(2);
    try (LockHandle staying = fleet().acquire(A, key, two)) {
      LockHandle leaving = fleet().acquire(B, key, two);
      assertBusy(A, key, two);
      assertBusy(B, key, two);

      leaving.close();

      fleet().acquire(A, key, two).close();
      assertThat(staying.isHeld()).isTrue();
    }
  }

  @Test
  default void smallestPermitsAmongHoldersAndNewcomerApply() {
    String key = freshKey();
    try (LockHandle lenient = fleet().acquire(A, key, SHARED.shared(5))) {
      assertBusy(B, key, SHARED.shared(1));
      LockHandle strict = fleet().acquire(B, key, SHARED.shared(2));
      assertBusy(A, key, SHARED.shared(5));

      strict.close();

      try (LockHandle second = fleet().acquire(B, key, SHARED);
          LockHandle third = fleet().acquire(A, key, SHARED)) {
        assertThat(List.of(lenient, second, third)).allMatch(LockHandle::isHeld);
      }
    }
  }

  @Test
  default void underLoadReadersNeverExceedThePermitsNorMeetAWriter() {
    String key = freshKey();
    AtomicInteger permitsInUse = new AtomicInteger();
    IntFunction<Locked.Body<Integer, RuntimeException>> using =
        permits ->
            () -> {
              assertThat(permitsInUse.addAndGet(permits)).isLessThanOrEqualTo(3);
              LockSupport.parkNanos(500_000);
              return permitsInUse.addAndGet(-permits);
            };

    inParallel(
        10,
        thread -> {
          for (int i = 0; i < 15; i++) {
            if (thread < 2) {
              fleet().locked(thread).waiting(key, using.apply(3));
            } else {
              fleet().locked(thread).threeAtATime(key, using.apply(1));
            }
          }
        });

    eventually().untilAsserted(() -> assertFree(key));
  }

  @Test
  default void writerEntersSharedCodeAndStaysAlone() {
    String key = freshKey();
    Locked locked = fleet().locked(A);
    Locked.Body<Throwable, RuntimeException> anotherReader =
        () -> catchThrowable(() -> fleet().acquire(B, key, SHARED).close());

    Throwable refusal = locked.failFast(key, () -> locked.shared(key, anotherReader));

    assertThat(refusal).isInstanceOf(LockBusyException.class);
    assertFree(key);
  }

  @Test
  default void readerThatAsksToWriteIsRefusedInsteadOfDeadlocking() {
    String key = freshKey();
    Locked locked = fleet().locked(A);

    assertThatThrownBy(() -> locked.shared(key, () -> locked.waiting(key, mustNotRun())))
        .isExactlyInstanceOf(DistributedLockException.class)
        .hasMessageContainingAll(key, "SHARED");
    assertFree(key);
  }
}
