package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class ShutdownTest extends Fixture {

  private static final String LONG_TIMEOUT = "spring.lifecycle.timeout-per-shutdown-phase=60s";

  private final RedisServer redis = own(RedisServer.start());
  private final CompletableFuture<String> work = new CompletableFuture<>();

  @Test
  void waiterWhoseWaitOutlastsTheShutdownTimeoutIsTurnedAwayAndGivesUpItsPlace() {
    LockNode other = readyNode(redis.springProperties());
    own(take(other.locks(), KEY));
    LockNode node =
        readyNode(redis.springProperties(), "spring.lifecycle.timeout-per-shutdown-phase=10s");
    Background<LockHandle> turn = joinLine(node);
    assertThat(redis.commands().keys("*ledger*")).hasSize(1);

    Promise.ACQUIRING_ENDS.isKeptBy(node::close);

    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(turn::result)
        .havingCause()
        .isInstanceOf(LockUnavailableException.class)
        .withMessageContaining("shutting down");
    assertThat(redis.commands().keys("*ledger*")).as("the line").isEmpty();
  }

  @Test
  void waiterWhoseWaitFitsTheShutdownTimeoutIsServed() {
    LockNode node = own(LockNode.start(redis.springProperties(), Jobs.class));
    redis.commands().set(REDIS_KEY, "hand-written");
    Background<?> request =
        Background.start(
            Executors.callable(() -> node.locks().acquire(KEY, Duration.ofSeconds(20)).close()));
    awaitLineLength(node, 1);
    LockRuntime runtime = node.bean(LockRuntime.class);

    Background<?> closed = Background.start(Executors.callable(node::close));
    eventually().until(() -> !runtime.isRunning());
    redis.commands().del(REDIS_KEY);

    request.result();
    closed.result();
  }

  @EnableAsync
  @ImportAutoConfiguration(TaskExecutionAutoConfiguration.class)
  static class BootsExecutors {}

  /** No event announces a stop, and the executor waits for its tasks before the node stops. */
  @Test
  void longWaitInAnExecutorDoesNotHoldUpAStop() {
    LockNode node =
        own(
            LockNode.start(
                with(redis.springProperties(), LONG_TIMEOUT), BootsExecutors.class, Jobs.class));
    redis.commands().set(REDIS_KEY, "hand-written");
    Future<LockHandle> waiting =
        node.bean(ThreadPoolTaskExecutor.class)
            .submit(() -> node.locks().acquire(KEY, Duration.ofHours(1)));
    awaitLineLength(node, 1);

    Background.start(Executors.callable(node.context()::stop)).result();

    assertThat(waiting)
        .failsWithin(PATIENTLY)
        .withThrowableThat()
        .withCauseInstanceOf(LockUnavailableException.class)
        .withMessageContaining("shutting down");
  }

  @Test
  void shortWaitInAnExecutorIsServedDuringAStop() {
    LockNode node =
        own(
            LockNode.start(
                with(redis.springProperties(), LONG_TIMEOUT), BootsExecutors.class, Jobs.class));
    redis.commands().set(REDIS_KEY, "hand-written");
    ThreadPoolTaskExecutor executor = node.bean(ThreadPoolTaskExecutor.class);
    Future<?> waiting =
        executor.submit(() -> node.locks().acquire(KEY, Duration.ofSeconds(50)).close());
    awaitLineLength(node, 1);

    Background<?> stopped = Background.start(Executors.callable(node.context()::stop));
    eventually().until(() -> !executor.isRunning());
    redis.commands().del(REDIS_KEY);

    assertThat(waiting).succeedsWithin(PATIENTLY);
    stopped.result();
  }

  static class Queued {
    @Async
    @DistributedLock(key = "'queued:' + #number")
    public CompletableFuture<Integer> async(int number) {
      return CompletableFuture.completedFuture(number);
    }

    @DistributedLock(key = "'queued:' + #number")
    public int job(int number) {
      return number;
    }
  }

  /** An executor that is made before the library's beans is by default destroyed after them. */
  static class EarlyExecutor extends ThreadPoolTaskScheduler {
    private static final long serialVersionUID = 1L;

    EarlyExecutor() {
      setWaitForTasksToCompleteOnShutdown(true);
      setAwaitTerminationSeconds(30);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void queuedAsyncCallsLockWhileTheirExecutorDrains(String client) {
    Map<String, String> settings =
        with(
            redis.springProperties(),
            "spring.data.redis.client-type=" + client,
            "spring.task.execution.pool.core-size=1",
            "spring.task.execution.shutdown.await-termination=true",
            "spring.task.execution.shutdown.await-termination-period=30s");
    LockNode node = own(LockNode.start(settings, BootsExecutors.class, Queued.class));
    holdUpUntilItDrains(node.bean(ThreadPoolTaskExecutor.class).getThreadPoolExecutor());
    var calls = IntStream.range(0, 20).mapToObj(node.bean(Queued.class)::async).toList();

    node.close();

    assertThat(calls).allSatisfy(call -> assertThat(call).isCompleted());
    assertThat(redis.commands().keys("lock:queued:*")).isEmpty();
  }

  @Test
  void scheduledJobLocksWhileAnEarlyExecutorDrains() throws Exception {
    LockNode node =
        own(LockNode.start(redis.springProperties(), EarlyExecutor.class, Queued.class));
    EarlyExecutor scheduler = node.bean(EarlyExecutor.class);
    Queued queued = node.bean(Queued.class);
    holdUpUntilItDrains(scheduler.getScheduledExecutor());
    Future<Integer> job = scheduler.submit(() -> queued.job(7));

    node.close();

    assertThat(job.get()).isEqualTo(7);
  }

  /** Also drops every connection, so that none from before the factory stopped can serve. */
  private void holdUpUntilItDrains(ExecutorService executor) {
    executor.execute(
        () -> {
          eventually().until(executor::isShutdown);
          redis.commands().clientKill(KillArgs.Builder.typeNormal().skipme());
        });
  }

  @Test
  void holderIsRenewedUntilItFinishesAndFreesItsLock() throws Exception {
    LockNode node =
        readyNode(redis.springProperties(), LONG_TIMEOUT, "distributed-lock.lease-time=2s");
    FutureTask<String> call = startWork(node);

    Background<?> closed = Background.start(Executors.callable(node::close));
    eventually().during(Duration.ofMillis(2_500)).until(() -> !closed.isDone());
    work.complete("done");

    assertThat(call.get()).isEqualTo("done");
    closed.result();
    assertThat(redis.commands().get(REDIS_KEY)).isNull();
  }

  @Test
  void bodyThatOutlastsTheLifecycleTimeoutIsToldAndItsKeyIsNotFreed() {
    LockNode node = readyNode(redis.springProperties());
    FutureTask<String> call = startWork(node);
    String owner = redis.commands().get(REDIS_KEY);

    node.close();

    assertThat(redis.commands().get(REDIS_KEY)).isEqualTo(owner);
    assertThat(redis.commands().pttl(REDIS_KEY)).isGreaterThan(10_000);
    work.complete("too late");
    assertThat(call)
        .failsWithin(PATIENTLY)
        .withThrowableThat()
        .withCauseInstanceOf(LockLostException.class);
  }

  @Test
  void noThreadOrConnectionIsLeft() {
    List<Thread> before = lockThreads();
    LockNode node = busyNode();

    node.close();

    assertThat(lockThreads()).isSubsetOf(before);
    eventually().until(() -> redis.info("connected_clients").equals("1"));
  }

  @Test
  void closingDoesNotWaitForAFrozenRedis() {
    List<Thread> before = lockThreads();
    LockNode node = busyNode();
    redis.freeze();

    Promise.LINE_MOVES.isKeptBy(node::close);

    eventually().untilAsserted(() -> assertThat(lockThreads()).isSubsetOf(before));
  }

  @Test
  void stoppedContextRefusesLocksAndGivesThemAgainOnceStarted() {
    LockNode node = readyNode(redis.springProperties());
    DistributedLocks locks = node.locks();

    for (int i = 0; i < 2; i++) {
      node.context().stop();
      assertUnavailable(locks, KEY).withMessageContaining("shutting down");

      node.context().start();
      try (LockHandle lock = take(locks, KEY)) {
        assertThat(redis.commands().get("lock:" + lock.key())).isNotNull();
      }
    }
  }

  /** Returns a node that has used every kind of thread and connection. */
  private LockNode busyNode() {
    LockNode node = readyNode(redis.springProperties());
    redis.commands().set(REDIS_KEY, "hand-written");
    Background<LockHandle> turn = joinLine(node);
    eventually().until(() -> !redis.commands().pubsubChannels().isEmpty());
    redis.commands().del(REDIS_KEY);
    turn.result().close();
    node.bean(Jobs.class).echo(KEY).block();
    return node;
  }

  /** The body ignores interrupts, as one that is stuck in I/O would. */
  private FutureTask<String> startWork(LockNode node) {
    Jobs jobs = node.bean(Jobs.class);
    FutureTask<String> call = new FutureTask<>(() -> jobs.run(KEY, work::join));
    new Thread(call).start();
    eventually().until(() -> work.getNumberOfDependents() > 0);
    return call;
  }
}
