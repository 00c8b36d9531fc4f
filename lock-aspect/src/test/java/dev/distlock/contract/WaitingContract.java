package dev.distlock.contract;

import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.support.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

interface WaitingContract extends Topic {

  @Test
  default void waitersOfOneNodeAreServedInArrivalOrder() {
    String key = freshKey();
    List<Integer> served = new CopyOnWriteArrayList<>();
    List<Background<Boolean>> waiters = new ArrayList<>();
    LockHandle holder = fleet().hold(A, key);
    for (int i = 0; i < 5; i++) {
      int arrival = i;
      Callable<Boolean> call = () -> fleet().locked(B).waiting(key, () -> served.add(arrival));
      waiters.add(fleet().enqueue(B, key, call));
    }
    assertThat(served).isEmpty();

    holder.close();

    waiters.forEach(Background::result);
    assertThat(served).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  default void newcomerDoesNotJumpTheLine() {
    String key = freshKey();
    LockHandle holder = fleet().hold(A, key);
    Background<LockHandle> waiter = fleet().enqueue(B, key, EXCLUSIVE);
    fleet().awaitLine(key, 1);

    holder.close();

    assertBusy(A, key, EXCLUSIVE);
    waiter.result().close();
  }

  @Test
  default void waiterIsRefusedOnlyWhenItsWaitTimeIsOver() {
    String key = freshKey();
    Duration waitTime = Duration.ofMillis(150);
    try (LockHandle holder = fleet().hold(A, key)) {
      long start = System.nanoTime();

      assertBusy(B, holder.key(), EXCLUSIVE.withWaitTime(waitTime));

      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(waitTime);
      fleet().awaitLine(key, 0);
    }
    assertFree(key);
  }

  @Test
  default void interruptedWaiterKeepsItsFlagAndGivesUpItsPlace() {
    String key = freshKey();
    LockHandle holder = fleet().hold(A, key);
    Callable<Boolean> flagAfterRefusal =
        () -> {
          assertThatExceptionOfType(LockInterruptedException.class)
              .isThrownBy(() -> fleet().locked(B).waiting(key, mustNotRun()));
          return Thread.interrupted();
        };
    Background<Boolean> waiter = fleet().enqueue(B, key, flagAfterRefusal);
    fleet().awaitLine(key, 1);

    waiter.interrupt();

    assertThat(waiter.result()).isTrue();
    fleet().awaitLine(key, 0);
    holder.close();
    assertFree(key);
  }
}
