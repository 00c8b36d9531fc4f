package dev.distlock.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.CompletableFuture;

/** Monotonic time and alarms, in one interface so that a test can control both. */
public interface Clock {

  /** Returns nanoseconds since this clock began, so instants compare without overflow. */
  long now();

  /** Runs a task that never blocks, at the given instant or soon after. */
  Alarm at(long instant, Runnable task);

  default Alarm after(long nanos, Runnable task) {
    return at(now() + nanos, task);
  }

  /** Returns a future that completes with false after this time, unless it is completed sooner. */
  default CompletableFuture<Boolean> timeout(long nanos) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    done.thenRun(after(nanos, () -> done.complete(false))::cancel);
    return done;
  }

  /**
   * Returns when to stop believing in something that another clock keeps for so long, from the
   * given instant or later. The margin is for drift between the two.
   */
  static long deadline(long sentAt, long millis) {
    long nanos = MILLISECONDS.toNanos(millis);
    return sentAt + nanos - nanos / 100 - MILLISECONDS.toNanos(2);
  }

  /** A task that is waiting for its instant. */
  interface Alarm {
    Alarm NONE = () -> {};

    /** Drops the task, unless it is already about to run. */
    void cancel();
  }
}
