package dev.distlock.internal.lifecycle;

import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.SystemClock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiFunction;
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

  /** After web servers and executors, whose work holds locks; before the factory, at 0. */
  private static final int PHASE = 1;

  private static final Duration SPRINGS_PHASE_TIMEOUT = Duration.ofSeconds(30);

  private final ConfigurableApplicationContext context;
  private final BiFunction<Clock, ThreadFactory, LockStore> stores;
  private final LateLocks lateLocks;
  private final Duration timeout;
  private final LockThreads threads = new LockThreads();
  private final Duration grace;
  private volatile @Nullable Run run;
  private volatile State state = State.NEW;

  private enum State {
    /** Not started yet, though a first lock may have made the run. */
    NEW,
    RUNNING,
    /** The run is ending or has ended. The next start replaces it. */
    STOPPED
  }

  /** What is made at each start. */
  private record Run(
      SystemClock clock, LockStore store, LockEngine engine, CallbackPool callbacks) {
    synchronized void close() {
      if (!callbacks.isShutdown()) {
        engine.close();
        clock.close();
        callbacks.shutdown();
      }
    }
  }

  public LockRuntime(
      ConfigurableApplicationContext context,
      BiFunction<Clock, ThreadFactory, LockStore> stores,
      LateLocks lateLocks,
      Duration timeout) {
    this.context = context;
    this.stores = stores;
    this.lateLocks = lateLocks;
    this.timeout = timeout;
    grace =
        Binder.get(context.getEnvironment())
            .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
            .orElse(SPRINGS_PHASE_TIMEOUT);
  }

  public LockEngine engine() {
    return run().engine;
  }

  public Clock clock() {
    return run().clock;
  }

  public LockStore store() {
    return run().store;
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return run().callbacks;
  }

  private Run run() {
    Run present = run;
    return present != null ? present : open();
  }

  private synchronized Run open() {
    if (run == null) {
      SystemClock clock = new SystemClock(threads);
      try {
        LockStore store = stores.apply(clock, threads);
        LockEngine engine = new LockEngine(store, clock, timeout);
        run = new Run(clock, store, engine, new CallbackPool(threads, clock));
      } catch (RuntimeException e) {
        clock.close();
        throw e;
      }
    }
    return run;
  }

  @Override
  public synchronized void start() {
    if (state == State.STOPPED) {
      stop();
      run = null;
    }
    open();
    state = State.RUNNING;
  }

  /** Comes before every lifecycle phase: an executor would otherwise wait for our waiters. */
  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      engine().stopWaiting(grace);
      lateLocks.allowIn(context.getBeanFactory());
    }
  }

  /** Reports back once the holders have finished. Spring bounds that by the lifecycle timeout. */
  @Override
  public void stop(Runnable done) {
    state = State.STOPPED;
    Run stopping = run();
    stopping.engine.stopWaiting(grace);
    threads.newThread(() -> drain(stopping, done)).start();
  }

  private void drain(Run stopping, Runnable done) {
    Waits.poll(
        () -> stopping.callbacks.isShutdown() || stopping.engine.isIdle(), TimeLimits.LONGEST);
    if (!context.isClosed()) {
      stopping.close();
    }
    done.run();
  }

  @Override
  public void stop() {
    state = State.STOPPED;
    Run present = run;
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
