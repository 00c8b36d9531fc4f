package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** The pause before the store is tried again after a fault. */
final class Backoff {

  private static final long FIRST_NANOS = MILLISECONDS.toNanos(25);

  /** Up to 400 ms, so that locks work again within a second of the store's return. */
  private static final int MAX_DOUBLINGS = 4;

  private Backoff() {}

  static long nanosAfter(int faultsInARow) {
    return FIRST_NANOS << Math.min(faultsInARow - 1, MAX_DOUBLINGS);
  }
}
