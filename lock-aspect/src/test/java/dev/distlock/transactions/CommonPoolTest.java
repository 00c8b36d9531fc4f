package dev.distlock.transactions;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.async.LockedApp;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tasks of the common pool that lock, and start other tasks. */
class CommonPoolTest extends TransactionFixture {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class);

  private final List<CompletableFuture<?>> tasks = new CopyOnWriteArrayList<>();

  CommonPoolTest() {
    super(APP);
  }

  @Test
  void tasksThatOneTaskStartsAllGetTheKeyInTurn() {
    AtomicInteger served = new AtomicInteger();
    Work turn =
        () -> {
          try (LockHandle lock = app.locks().acquire(key, PATIENCE)) {
            served.addAndGet(lock.keys().size());
          }
        };

    start(() -> startMany(20, turn));

    awaitTasks(21);
    assertThat(tasks).noneMatch(CompletableFuture::isCompletedExceptionally);
    assertThat(served).hasValue(20);
  }

  @Test
  void failedTasksDoNotJoinTheTransactionThatStartedThem() {
    String others = LockedApp.newKey();
    Work failing =
        () -> {
          app.bean(Counters.class).increment(others);
          throw new IllegalStateException("thrown by the test");
        };

    start(
        () ->
            calls.lockedTransaction(
                key,
                () -> {
                  increment();
                  startMany(50, () -> calls.transaction(failing));
                }));

    awaitTasks(51);
    assertCommittedAndFree(1);
    assertThat(database.committed(others)).isZero();
  }

  @Test
  void holderCanUseThePoolWhileAllItsThreadsWaitForTheKey() {
    int threads = ForkJoinPool.getCommonPoolParallelism();
    CountDownLatch waiting = new CountDownLatch(threads);
    try (LockHandle holder = app.locks().acquire(key, PATIENCE)) {
      startMany(
          threads,
          () -> {
            waiting.countDown();
            calls.waiting(holder.key(), () -> {});
          });
      eventually().until(() -> waiting.getCount() == 0);

      CompletableFuture<?> holdersWork = CompletableFuture.runAsync(() -> {});

      eventually().until(holdersWork::isDone);
    }
    awaitTasks(threads);
    assertThat(tasks).noneMatch(CompletableFuture::isCompletedExceptionally);
  }

  private void startMany(int count, Work work) {
    for (int i = 0; i < count; i++) {
      start(work);
    }
  }

  private void start(Work work) {
    tasks.add(CompletableFuture.runAsync(() -> Work.unchecked(work), ForkJoinPool.commonPool()));
  }

  private void awaitTasks(int count) {
    eventually()
        .until(() -> tasks.size() == count && tasks.stream().allMatch(CompletableFuture::isDone));
  }
}
