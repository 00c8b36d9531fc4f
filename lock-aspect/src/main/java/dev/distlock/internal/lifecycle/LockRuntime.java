package dev.distlock.internal.lifecycle;

import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Runs the engine from the context's start, or from the first lock if that comes sooner, until this
 * bean is destroyed. Nothing is named or connected earlier, since a checkpoint would clone it. A
 * context that stops without closing ends the engine, and gets a new one when it starts again.
 */
public final class LockRuntime
    implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, DisposableBean {

  /** Stops after web servers and executors, whose work holds locks, and before the connections. */
  public static final int PHASE = 1;

  private static final Duration SPRINGS_PHASE_TIMEOUT = Duration.ofSeconds(30);

  private final ConfigurableApplicationContext context;
  private final Function<ThreadFactory, RunningEngine> engines;
  private final LateLocks lateLocks;
  private final Duration timeout;
  private final LockThreads threads = new LockThreads();

  /** How long Spring lets one phase take to stop. A longer wait for a key is cut short. */
  private final Duration grace;

  /** Not a monitor: on Java 21 that would pin a virtual thread while it waits for Redis. */
  private final Lock opening = new ReentrantLock();

  private volatile @Nullable RunningEngine current;
  private volatile State state = State.NEW;

  private enum State {
    /** Not started yet, though a first lock may have made the engine. */
    NEW,
    RUNNING,
    /** The engine is ending or has ended. The next start replaces it. */
    STOPPED
  }

  public LockRuntime(
      ConfigurableApplicationContext context,
      BiFunction<Clock, ThreadFactory, LockStore> stores,
      LateLocks lateLocks,
      Duration timeout) {
    this(
        context,
        lateLocks,
        timeout,
        graceOf(context),
        threads -> RunningEngine.start(stores, threads, timeout));
  }

  /** Takes any source of engines, so that a test can supply the clock and the threads. */
  LockRuntime(
      ConfigurableApplicationContext context,
      LateLocks lateLocks,
      Duration timeout,
      Duration grace,
      Function<ThreadFactory, RunningEngine> engines) {
    this.context = context;
    this.lateLocks = lateLocks;
    this.timeout = timeout;
    this.grace = grace;
    this.engines = engines;
  }

  /** Returns how long Spring lets one phase of the context take to stop. */
  public static Duration graceOf(ConfigurableApplicationContext context) {
    return Binder.get(context.getEnvironment())
        .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
        .orElse(SPRINGS_PHASE_TIMEOUT);
  }

  /** Returns how long the store has to answer. */
  public Duration storeTimeout() {
    return timeout;
  }

  public LockEngine engine() {
    return running().engine();
  }

  /** Returns whether there is an engine, so that asking for it or its store connects nothing. */
  public boolean hasEngine() {
    return current != null;
  }

  public Clock clock() {
    return running().clock();
  }

  public LockStore store() {
    return running().store();
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return running().callbacks();
  }

  private RunningEngine running() {
    RunningEngine present = current;
    return present != null ? present : open();
  }

  private RunningEngine open() {
    opening.lock();
    try {
      RunningEngine present = current;
      if (present == null) {
        present = engines.apply(threads);
        current = present;
      }
      return present;
    } finally {
      opening.unlock();
    }
  }

  @Override
  public void start() {
    opening.lock();
    try {
      if (state == State.STOPPED) {
        stop();
        current = null;
      }
      open();
      state = State.RUNNING;
    } finally {
      opening.unlock();
    }
  }

  /** Takes the {@link ShutdownNotice}. An executor would otherwise wait for our waiters. */
  public void shutdownBegan() {
    if (hasEngine()) {
      engine().stopWaiting(grace);
    }
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      lateLocks.allowIn(context.getBeanFactory());
    }
  }

  /** Reports back once the holders have finished. Spring bounds that by the lifecycle timeout. */
  @Override
  public void stop(Runnable done) {
    state = State.STOPPED;
    RunningEngine stopping = running();
    stopping.engine().stopWaiting(grace);
    whenDrained(stopping::isDrained, () -> drained(stopping, done));
  }

  /**
   * Runs an action, on another thread, once a context that this thread is stopping has no more work
   * to wait for.
   *
   * @param isDrained is given the threads whose work cannot finish first
   */
  public void whenDrained(Predicate<StoppingThreads> isDrained, Runnable action) {
    StoppingThreads cannotFinish = new StoppingThreads();
    Runnable drain =
        () -> {
          Waits.poll(() -> isDrained.test(cannotFinish), TimeLimits.LONGEST);
          action.run();
        };
    threads.newThread(drain).start();
  }

  private void drained(RunningEngine stopping, Runnable done) {
    // A closing context keeps the engine until destroy(), for executors that drain late.
    if (!context.isClosed()) {
      stopping.close();
    }
    done.run();
  }

  @Override
  public void stop() {
    state = State.STOPPED;
    RunningEngine present = current;
    if (present != null) {
      present.close();
    }
  }

  @Override
  public void destroy() {
    stop();
    threads.awaitExit(timeout);
  }

  @Override
  public boolean isRunning() {
    return state == State.RUNNING;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
