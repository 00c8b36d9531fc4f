package dev.distlock.internal.lifecycle;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.SystemClock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Runs the engine from this bean's creation, so that initialising beans can lock, until just before
 * the connection factory stops. A context that starts again gets a new engine.
 */
public final class LockRuntime
    implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, DisposableBean {

  /** After web servers and executors, whose work holds locks; before the factory, at 0. */
  private static final int PHASE = 1;

  private final ApplicationContext context;
  private final BiFunction<Clock, ThreadFactory, LockStore> stores;
  private final Duration timeout;
  private final LockThreads threads = new LockThreads();
  private volatile Run run;
  private volatile boolean running = true;

  /** What is made at each start. */
  private final class Run {
    final SystemClock clock = new SystemClock(threads);
    final LockStore store;
    final LockEngine engine;
    final CallbackPool callbacks;

    Run() {
      try {
        store = stores.apply(clock, threads);
      } catch (RuntimeException e) {
        clock.close();
        throw e;
      }
      engine = new LockEngine(store, clock, timeout);
      callbacks = new CallbackPool(threads, clock);
    }

    synchronized void close() {
      if (!callbacks.isShutdown()) {
        engine.close();
        clock.close();
        callbacks.shutdown();
      }
    }
  }

  public LockRuntime(
      ApplicationContext context,
      BiFunction<Clock, ThreadFactory, LockStore> stores,
      Duration timeout) {
    this.context = context;
    this.stores = stores;
    this.timeout = timeout;
    run = new Run();
  }

  public LockEngine engine() {
    return run.engine;
  }

  public LockStore store() {
    return run.store;
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return run.callbacks;
  }

  @Override
  public void start() {
    if (!running) {
      run.close();
      run = new Run();
      running = true;
    }
  }

  /** Comes before every lifecycle phase: an executor would otherwise wait for our waiters. */
  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      run.engine.stopWaiting(Duration.ZERO);
    }
  }

  /** Reports back once the holders have finished. Spring bounds that by the lifecycle timeout. */
  @Override
  public void stop(Runnable stopped) {
    running = false;
    Run stopping = run;
    stopping.engine.stopWaiting(Duration.ZERO);
    Runnable drain =
        () -> {
          while (!stopping.engine.isIdle() && !stopping.callbacks.isShutdown()) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(5));
          }
          stopping.close();
          stopped.run();
        };
    threads.newThread(drain).start();
  }

  @Override
  public void stop() {
    running = false;
    run.close();
  }

  @Override
  public void destroy() {
    stop();
    threads.awaitExit(timeout);
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
