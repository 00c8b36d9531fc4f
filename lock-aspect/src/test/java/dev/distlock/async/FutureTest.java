package dev.distlock.async;

import static dev.distlock.async.LockedApp.PATIENCE;
import static dev.distlock.async.LockedApp.until;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.lifecycle.LockRuntime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FutureTest {

  static class Futures {
    @DistributedLock(key = "#key")
    public CompletableFuture<String> future(String key, Supplier<CompletableFuture<String>> body) {
      return body.get();
    }

    @DistributedLock(key = "#key")
    public CompletionStage<String> stage(String key, CompletionStage<String> work) {
      return work;
    }

    @DistributedLock(key = "#key", interruptOnLoss = false)
    public CompletableFuture<String> undisturbed(
        String key, Supplier<CompletableFuture<String>> body) {
      return body.get();
    }

    @DistributedLock(key = "#key")
    public <T> T generic(String key, Supplier<T> body) {
      return body.get();
    }
  }

  @RegisterExtension static final LockedApp app = new LockedApp(Futures.class);

  private final Futures futures = app.bean(Futures.class);
  private final String key = LockedApp.newKey();
  private final CompletableFuture<String> work = new CompletableFuture<>();

  @Test
  void futureHoldsTheLockUntilItCompletes() {
    assertHeldUntilWorkEnds(futures.future(key, () -> work));
  }

  @Test
  void callbacksThatBlockOnOtherLockedFuturesDoNotDeadlock() {
    int callers = 80;
    var allInside = new Phaser(callers);
    Executor callbacks = app.bean(LockRuntime.class).callbacks();
    List<CompletableFuture<String>> results = new ArrayList<>();

    for (int i = 0; i < callers; i++) {
      String inner = key + i;
      Supplier<String> blocking =
          () -> {
            allInside.arriveAndAwaitAdvance();
            return futures.future(inner, () -> completedFuture("done")).join();
          };
      results.add(CompletableFuture.supplyAsync(blocking, callbacks));
    }

    results.forEach(result -> assertThat(result).succeedsWithin(PATIENCE).isEqualTo("done"));
  }

  @Test
  void minimalStageHoldsTheLockUntilItCompletes() {
    assertHeldUntilWorkEnds(
        futures.stage(key, work.minimalCompletionStage()).toCompletableFuture());
  }

  @Test
  void futureFromAGenericMethodHoldsTheLockUntilItCompletes() {
    assertHeldUntilWorkEnds(futures.generic(key, () -> work));
  }

  @Test
  void pendingFutureIsNotReenteredByTheThreadThatStartedIt() {
    CompletableFuture<String> first = futures.future(key, () -> work);

    assertThatThrownBy(() -> futures.future(key, () -> completedFuture("second")))
        .isInstanceOf(LockBusyException.class);
    assertHeldUntilWorkEnds(first);
  }

  @Test
  void nestedFutureKeepsTheLockAfterItsCallerReturns() {
    List<CompletableFuture<String>> started =
        futures.generic(key, () -> List.of(futures.future(key, () -> work)));

    assertHeldUntilWorkEnds(started.get(0));
  }

  @Test
  void failureOfTheWorkArrivesUnchangedAfterTheRelease() {
    IOException failure = new IOException();
    CompletableFuture<String> result = futures.future(key, () -> work.thenApply(value -> value));

    work.completeExceptionally(failure);

    assertThatThrownBy(result::join).cause().isSameAs(failure);
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void methodThatThrowsOrReturnsNullFreesTheLock() {
    assertThat(futures.future(key, () -> null)).isNull();
    assertThatThrownBy(() -> futures.future(key, () -> completedFuture(work.getNow(null).trim())))
        .isInstanceOf(NullPointerException.class);
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void cancellingTheCopyLeavesWorkAndLockAlone() {
    futures.future(key, () -> work).cancel(true);

    assertThat(work).isNotDone();
    assertThat(app.locks().tryAcquire(key)).isEmpty();
    work.complete("done");
    app.awaitFree(key);
  }

  @Test
  void lossFailsTheFutureAtOnceAndOffTheLibrarysThreads() {
    CompletableFuture<String> result = futures.future(key, () -> work);
    var frames = result.handle((value, failure) -> LibraryThreads.ioAndTimerFrames());

    app.delete(key);

    until(frames::isDone);
    assertThat(frames.join()).isEmpty();
    assertLost(result, false);
    work.complete("late");
  }

  @Test
  void withoutInterruptOnLossTheFutureFailsWhenTheWorkEnds() {
    CompletableFuture<LockHandle> handle = new CompletableFuture<>();
    CompletableFuture<String> result =
        futures.undisturbed(
            key,
            () -> {
              handle.complete(app.locks().current());
              return work;
            });

    app.delete(key);
    until(() -> !handle.join().isHeld());

    assertThat(result).isNotDone();
    work.complete("done");
    assertLost(result, true);
  }

  @Test
  void callbacksRunOffTheLibrarysThreads() {
    var frames =
        futures.future(key, () -> work).thenApply(value -> LibraryThreads.ioAndTimerFrames());

    work.complete("done");

    // Not join(): a thread that waits in it may run the callback itself.
    until(frames::isDone);
    assertThat(frames.join()).isEmpty();
  }

  private void assertHeldUntilWorkEnds(CompletableFuture<String> result) {
    var lockedAtCompletion = result.thenApply(value -> app.isLocked(key));
    assertThat(app.locks().tryAcquire(key)).isEmpty();

    work.complete("done");

    assertThat(result).succeedsWithin(PATIENCE).isEqualTo("done");
    assertThat(lockedAtCompletion.join()).isFalse();
  }

  private static void assertLost(CompletableFuture<?> result, boolean bodyFinished) {
    assertThatThrownBy(result::join)
        .cause()
        .isInstanceOfSatisfying(
            LockLostException.class,
            lost -> assertThat(lost.bodyFinished()).isEqualTo(bodyFinished));
  }
}
