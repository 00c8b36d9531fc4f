package dev.distlock.internal.engine;

import java.util.concurrent.atomic.AtomicInteger;

/** Says whether this node takes another waiter, and for how long one may wait. */
final class WaitPolicy {

  /** Over all keys. It bounds memory: whatever else piles up belongs to a waiter or a holder. */
  static final int MAX_WAITERS = 200_000;

  /** Only ever moves forward. */
  private enum Phase {
    RUNNING,
    /** Long waits are cut short, but free keys are still given out. */
    SHUTTING_DOWN,
    /** Every caller is refused. */
    CLOSED
  }

  private final AtomicInteger waiters = new AtomicInteger();
  private volatile Phase phase = Phase.RUNNING;
  private volatile long longestWaitNanos = Long.MAX_VALUE;

  void waiterJoined() {
    waiters.incrementAndGet();
  }

  void waiterLeft() {
    waiters.decrementAndGet();
  }

  boolean isFull() {
    return waiters.get() >= MAX_WAITERS;
  }

  /** Begins the shutdown. A later call can only shorten the limit. */
  synchronized void limitWaitsTo(long nanos) {
    longestWaitNanos = Math.min(longestWaitNanos, nanos);
    if (phase == Phase.RUNNING) {
      phase = Phase.SHUTTING_DOWN;
    }
  }

  synchronized void close() {
    phase = Phase.CLOSED;
    limitWaitsTo(0);
  }

  boolean allowsWaitOf(long nanos) {
    return nanos <= longestWaitNanos;
  }

  boolean isRunning() {
    return phase == Phase.RUNNING;
  }

  boolean isClosed() {
    return phase == Phase.CLOSED;
  }
}
