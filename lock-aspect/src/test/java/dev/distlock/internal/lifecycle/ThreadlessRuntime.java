package dev.distlock.internal.lifecycle;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import java.time.Duration;

/** Makes a runtime that starts no thread, for tests that must control every one. */
public final class ThreadlessRuntime {

  private ThreadlessRuntime() {}

  /** Callbacks run on the thread that brings them. The runtime belongs to no context. */
  public static LockRuntime of(Clock clock, LockStore store, LockEngine engine) {
    RunningEngine running = new RunningEngine(clock, store, engine, Runnable::run, () -> {});
    return new LockRuntime(null, null, Duration.ZERO, Duration.ZERO, threads -> running);
  }
}
