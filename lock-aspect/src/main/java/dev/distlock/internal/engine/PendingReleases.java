package dev.distlock.internal.engine;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts this node's unfinished {@link Release}s. They outlive the queues of their keys. */
final class PendingReleases {

  /** Bounds memory in a long outage. Keys beyond this are left to expire. */
  private static final int MAX_RETRYING = 10_000;

  private final AtomicInteger awaited = new AtomicInteger();
  private final AtomicInteger retrying = new AtomicInteger();
  private final Map<String, Integer> delayedByKey = new ConcurrentHashMap<>();

  void waitBegan() {
    awaited.incrementAndGet();
  }

  void waitEnded() {
    awaited.decrementAndGet();
  }

  /** Returns whether some release has neither finished nor used up the store timeout. */
  boolean anyAwaited() {
    return awaited.get() > 0;
  }

  /** Returns whether there is room to retry. {@link #retriesEnded} must follow either way. */
  boolean retriesBegan() {
    return retrying.incrementAndGet() <= MAX_RETRYING;
  }

  void retriesEnded() {
    retrying.decrementAndGet();
  }

  void delayBegan(String key) {
    delayedByKey.merge(key, 1, Integer::sum);
  }

  void delayEnded(String key) {
    delayedByKey.computeIfPresent(key, (same, count) -> count == 1 ? null : count - 1);
  }

  /**
   * Returns whether an owner that this node has given up may still have the key, or a place in its
   * line. The store's "busy" then does not show that anyone else wants the key.
   */
  boolean isDelayed(String key) {
    return delayedByKey.containsKey(key);
  }
}
