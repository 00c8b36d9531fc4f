package dev.distlock.benchmark.load;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;

/** Counts who is inside each key's body, and the entries that the lock should have prevented. */
final class Occupancy {
  /** More than there are threads, so that a sum tells exclusive holders from shared ones. */
  private static final int EXCLUSIVE = 1 << 16;

  private final AtomicIntegerArray inside;
  private final LongAdder violations = new LongAdder();

  Occupancy(int keys) {
    inside = new AtomicIntegerArray(keys);
  }

  void enter(int key, int capacity) {
    if (inside.getAndAdd(key, weight(capacity)) >= Math.min(capacity, EXCLUSIVE)) {
      violations.increment();
    }
  }

  void leave(int key, int capacity) {
    inside.getAndAdd(key, -weight(capacity));
  }

  void check() {
    if (violations.sum() > 0) {
      throw new IllegalStateException("exclusion was broken " + violations.sum() + " times");
    }
  }

  private static int weight(int capacity) {
    return capacity == 1 ? EXCLUSIVE : 1;
  }
}
