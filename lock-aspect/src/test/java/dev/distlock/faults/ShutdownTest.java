package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class ShutdownTest extends Fixture {

  private static final String LONG_TIMEOUT = "spring.lifecycle.timeout-per-shutdown-phase=60s";

  private final RedisServer redis = own(RedisServer.start());
  private final CompletableFuture<String> work = new CompletableFuture<>();

  @Test
  void waiterIsTurnedAwayAndGivesUpItsPlace() {
    LockNode other = readyNode(redis.springProperties());
    own(take(other.locks(), KEY));
    LockNode node = readyNode(redis.springProperties(), LONG_TIMEOUT);
    Background<LockHandle> turn = joinLine(node);

    Promise.ACQUIRING_ENDS.isKeptBy(node::close);

    assertThatExceptionOfType(AssertionError.class)
        .isThrownBy(turn::result)
        .havingCause()
        .isInstanceOf(LockUnavailableException.class)
        .withMessageContaining("shutting down");
    assertThat(redis.commands().dbsize()).as("the lock and the fence counter").isEqualTo(2);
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
