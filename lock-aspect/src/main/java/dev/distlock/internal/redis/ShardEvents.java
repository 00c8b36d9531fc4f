package dev.distlock.internal.redis;

import dev.distlock.internal.store.StoreFault;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;

/** Gathers what happens on any shard and concerns the whole store. */
final class ShardEvents {
  private final Runnable onRecovery;
  private final Runnable onAvailable;
  private final LongAdder recoveries = new LongAdder();
  private final CompletableFuture<Boolean> firstContact = new CompletableFuture<>();

  ShardEvents(Runnable onRecovery, Runnable onAvailable) {
    this.onRecovery = onRecovery;
    this.onAvailable = onAvailable;
  }

  void rollReached() {
    firstContact.complete(true);
  }

  void rollUnreachable(StoreFault cause) {
    firstContact.completeExceptionally(cause);
  }

  void recoveryBegan() {
    recoveries.increment();
    onRecovery.run();
  }

  /** A shard gives out locks again. */
  void available() {
    onAvailable.run();
  }

  /** Completes with the outcome of the first attempt to reach a roll. */
  CompletableFuture<Boolean> firstContact() {
    return firstContact.copy();
  }

  long recoveries() {
    return recoveries.sum();
  }
}
