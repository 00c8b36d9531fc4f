package dev.distlock.internal.store;

/** Monotonic time and alarms, in one interface so that a test can control both. */
public interface Clock {

  /** Returns nanoseconds since this clock began, so instants compare without overflow. */
  long now();

  /** Runs a task that never blocks, at the given instant or soon after. */
  Alarm at(long instant, Runnable task);

  /** A task that is waiting for its instant. */
  interface Alarm {
    Alarm NONE = () -> {};

    /** Drops the task, unless it is already about to run. */
    void cancel();
  }
}
