package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Long waits end before the application waits for them, and only at a real shutdown. */
@Tag("matrix")
class ShutdownNoticeTest extends Fixture {

  private static final Duration LONG_WAIT = Duration.ofHours(1);

  private final RedisServer redis = own(RedisServer.start());

  @BeforeEach
  void takeTheKey() {
    redis.commands().set(REDIS_KEY, "hand-written");
  }

  static class Worker {
    private final DistributedLocks locks;
    private Background<Throwable> work;
    private volatile Throwable outcome;

    Worker(DistributedLocks locks) {
      this.locks = locks;
    }

    void begin() {
      work = Background.start(() -> catchThrowable(() -> locks.acquire(KEY, LONG_WAIT)));
    }

    void awaitEnd() {
      outcome = work.result();
    }
  }

  static class ListeningWorker extends Worker implements ApplicationListener<ContextClosedEvent> {
    ListeningWorker(DistributedLocks locks) {
      super(locks);
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
      awaitEnd();
    }
  }

  static class AnnotatedWorker extends Worker {
    AnnotatedWorker(DistributedLocks locks) {
      super(locks);
    }

    @EventListener(ContextClosedEvent.class)
    public void closed() {
      awaitEnd();
    }
  }

  @Test
  void closeListenerCanWaitForItsWorker() {
    assertCloseEndsTheWaitFirst(LockNode.start(redis.springProperties(), ListeningWorker.class));
  }

  @Test
  void closeListenerOfAChildCanWaitForItsWorker() {
    LockNode parent = own(LockNode.start(redis.springProperties()));

    assertCloseEndsTheWaitFirst(
        LockNode.startIn(parent.context(), Map.of(), ListeningWorker.class));
  }

  @Test
  void lazyCloseListenerCanWaitForItsWorker() {
    assertCloseEndsTheWaitFirst(
        LockNode.start(
            redis.springProperties(),
            LazyInitializationBeanFactoryPostProcessor.class,
            AnnotatedWorker.class));
  }

  private void assertCloseEndsTheWaitFirst(LockNode node) {
    Worker worker = own(node).bean(Worker.class);
    worker.begin();
    awaitLineLength(node, 1);

    node.close();

    assertThat(worker.outcome).hasMessageContaining("shutting down");
  }

  @Test
  void defaultPhaseCanBeStoppedAndStartedAlone() {
    LockNode node = own(LockNode.start(redis.springProperties()));
    List<SmartLifecycle> defaultPhase =
        node.context().getBeansOfType(SmartLifecycle.class).values().stream()
            .filter(bean -> bean.getPhase() == SmartLifecycle.DEFAULT_PHASE)
            .toList();

    defaultPhase.forEach(SmartLifecycle::stop);
    defaultPhase.forEach(SmartLifecycle::start);

    Background<LockHandle> turn = Background.start(() -> node.locks().acquire(KEY, LONG_WAIT));
    awaitLineLength(node, 1);
    redis.commands().del(REDIS_KEY);
    assertThat(own(turn.result()).isHeld()).isTrue();
  }

  /** Fails to start in the web server's phase, while an executor's task waits for the key. */
  static class PortInUse implements SmartLifecycle {
    private final DistributedLocks locks;
    private final ThreadPoolTaskExecutor executor;
    private final StringRedisTemplate redis;

    PortInUse(DistributedLocks locks, ThreadPoolTaskExecutor executor, StringRedisTemplate redis) {
      this.locks = locks;
      this.executor = executor;
      this.redis = redis;
    }

    @Override
    public void start() {
      var unused = executor.submit(() -> locks.acquire(KEY, LONG_WAIT));
      eventually().until(() -> !redis.keys("*ledger*").isEmpty());
      throw new IllegalStateException("The port is in use");
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
      return false;
    }

    @Override
    public int getPhase() {
      return DEFAULT_PHASE - 2048;
    }
  }

  @Test
  void longWaitInAnExecutorDoesNotHoldUpAFailedStart() {
    Map<String, String> settings =
        with(redis.springProperties(), "spring.lifecycle.timeout-per-shutdown-phase=10m");

    Background<Throwable> failure =
        Background.start(
            () ->
                catchThrowable(
                    () -> LockNode.start(settings, ThreadPoolTaskExecutor.class, PortInUse.class)));

    assertThat(failure.result()).hasRootCauseMessage("The port is in use");
  }
}
