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

/** An engine with its store and its threads, from one start of the context to the next stop. */
final class RunningEngine {

  private final SystemClock clock;
  private final LockStore store;
  private final LockEngine engine;
  private final CallbackPool callbacks;

  RunningEngine(
      BiFunction<Clock, ThreadFactory, LockStore> stores, ThreadFactory threads, Duration timeout) {
    clock = new SystemClock(threads);
    try {
      store = stores.apply(clock, threads);
      engine = new LockEngine(store, clock, timeout);
      callbacks = new CallbackPool(threads, clock);
    } catch (RuntimeException e) {
      clock.close();
      throw e;
    }
  }

  Clock clock() {
    return clock;
  }

  LockStore store() {
    return store;
  }

  LockEngine engine() {
    return engine;
  }

  Executor callbacks() {
    return callbacks;
  }

  /** Waits until every holder has finished, or until {@link #close} has ended their locks. */
  void awaitIdle() {
    Waits.poll(() -> isClosed() || engine.isIdle(), TimeLimits.LONGEST);
  }

  /** The engine goes first, since refusing its callers needs both the timer and the pool. */
  synchronized void close() {
    if (!isClosed()) {
      engine.close();
      clock.close();
      callbacks.shutdown();
    }
  }

  private boolean isClosed() {
    return callbacks.isShutdown();
  }
}
