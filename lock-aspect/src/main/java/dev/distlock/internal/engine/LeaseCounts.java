package dev.distlock.internal.engine;

import java.util.concurrent.atomic.LongAdder;

/** Counts this node's leases, which sets the pace of renewals, and its losses, for metrics. */
final class LeaseCounts {

  private final LongAdder held = new LongAdder();
  private final LongAdder losses = new LongAdder();

  void leaseBegan() {
    held.increment();
  }

  void leaseEnded() {
    held.decrement();
  }

  void holdLost() {
    losses.increment();
  }

  long held() {
    return held.sum();
  }

  long losses() {
    return losses.sum();
  }
}
