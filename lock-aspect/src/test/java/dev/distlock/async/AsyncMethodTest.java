package dev.distlock.async;

import static dev.distlock.async.LockedApp.PATIENCE;
import static dev.distlock.async.LockedApp.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AsyncMethodTest {

  @EnableAsync
  static class Workers {
    @Bean
    Executor taskExecutor() {
      return new SimpleAsyncTaskExecutor("worker-");
    }
  }

  static class Jobs {
    @Async
    @DistributedLock(key = "#key")
    public void run(String key, Runnable body) {
      body.run();
    }

    @Async
    @DistributedLock(key = "#key")
    public Future<String> plain(String key, Supplier<Future<String>> body) {
      return body.get();
    }

    @Async
    @DistributedLock(key = "#key")
    public CompletableFuture<String> completable(
        String key, Supplier<CompletableFuture<String>> body) {
      return body.get();
    }
  }

  static class NotAsync {
    @DistributedLock
    public Future<String> plain() {
      return new CompletableFuture<>();
    }
  }

  @RegisterExtension static final LockedApp app = new LockedApp(Workers.class, Jobs.class);

  private final Jobs jobs = app.bean(Jobs.class);
  private final String key = LockedApp.newKey();
  private final CompletableFuture<Thread> worker = new CompletableFuture<>();
  private final CompletableFuture<String> work = new CompletableFuture<>();
  private final FutureTask<String> task = new FutureTask<>(() -> "done");

  @Test
  void voidMethodIsLockedOnTheWorkerThread() {
    jobs.run(key, () -> begin(work).join());

    assertHeldByWorker();
    work.complete("done");
    app.awaitFree(key);
  }

  @Test
  void completableFutureIsLockedUntilItCompletes() {
    Future<String> result = jobs.completable(key, () -> begin(work));

    assertHeldByWorker();
    work.complete("done");
    assertDoneAndFree(result);
  }

  @Test
  void plainFutureIsLockedUntilItCompletes() {
    Future<String> result = jobs.plain(key, () -> begin(task));

    assertHeldByWorker();
    task.run();
    assertDoneAndFree(result);
  }

  @Test
  void cancellingThePlainFutureDoesNotFreeTheLockUnderRunningWork() {
    Future<String> result = jobs.plain(key, () -> begin(task));
    assertHeldByWorker();

    result.cancel(true);

    until(() -> !worker.join().isInterrupted() || !worker.join().isAlive());
    assertHeldByWorker();
    task.run();
    app.awaitFree(key);
  }

  @Test
  void lossFailsAPlainFutureThatIsStillWorking() {
    Future<String> result = jobs.plain(key, () -> begin(task));
    assertHeldByWorker();

    app.delete(key);

    assertThatThrownBy(result::get).hasCauseInstanceOf(LockLostException.class);
  }

  @Test
  void busyLockFailsTheFutureAndNotTheCaller() {
    app.occupy(key);

    Future<String> result = jobs.completable(key, () -> begin(work));

    assertThatThrownBy(result::get).hasCauseInstanceOf(LockBusyException.class);
    assertThat(worker).isNotDone();
  }

  @Test
  void plainFutureWithoutAsyncStopsStartUp() {
    assertThatThrownBy(() -> app.startNode(Map.of(), NotAsync.class))
        .hasStackTraceContaining("or add @Async");
  }

  private <T> T begin(T result) {
    assertThat(app.locks().current().key()).isEqualTo(key);
    worker.complete(Thread.currentThread());
    return result;
  }

  private void assertHeldByWorker() {
    assertThat(worker.join().getName()).startsWith("worker-");
    until(() -> worker.join().getState() == Thread.State.WAITING || !worker.join().isAlive());
    assertThat(app.locks().tryAcquire(key)).isEmpty();
  }

  private void assertDoneAndFree(Future<String> result) {
    assertThat(result).succeedsWithin(PATIENCE).isEqualTo("done");
    assertThat(app.isLocked(key)).isFalse();
  }
}
