package dev.distlock.contract;

import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.support.Background;
import dev.distlock.support.Locked;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

interface ReentryContract extends Topic {

  @Test
  default void nestedCallEntersWithTheSameTokenAndLeavesTheKeyToTheOuterCall() {
    String key = freshKey();
    Locked locked = fleet().locked(A);
    DistributedLocks locks = fleet().locks(A);

    locked.failFast(
        key,
        () -> {
          long innerToken = locked.waiting(key, () -> locks.current().fencingToken());
          assertThat(innerToken).isEqualTo(locks.current().fencingToken());
          assertTaken(key);
          return null;
        });

    assertFree(key);
  }

  @Test
  default void nestedCallsOnDifferentKeysFreeEachAtItsOwnExit() {
    String outer = freshKey();
    String inner = freshKey();
    Locked locked = fleet().locked(A);
    DistributedLocks locks = fleet().locks(A);

    locked.failFast(
        outer,
        () -> {
          assertThat(locked.failFast(inner, () -> locks.current().key())).isEqualTo(inner);
          assertThat(locks.current().key()).isEqualTo(outer);
          assertFree(inner);
          assertTaken(outer);
          return null;
        });

    assertFree(outer);
  }

  @Test
  default void threadStartedByTheHolderDoesNotEnter() {
    String key = freshKey();
    Locked locked = fleet().locked(A);
    Callable<Throwable> child = () -> catchThrowable(() -> locked.failFast(key, mustNotRun()));

    Throwable refusal = locked.failFast(key, () -> Background.start(child).result());

    assertThat(refusal).isInstanceOf(LockBusyException.class);
  }

  @Test
  default void handleDoesNotEnterTheLockOfItsOwnCall() {
    String key = freshKey();

    assertThat(fleet().locked(A).failFast(key, () -> fleet().isFree(A, key))).isFalse();
  }
}
