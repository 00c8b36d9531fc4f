package dev.distlock.internal.call;

import static java.util.Collections.binarySearch;

import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The code around a call, whose keys the call re-enters.
 *
 * @param parent the innermost locked method
 * @param threadLocks those of the call's keys that its thread has through {@code asLock}
 * @param observation what a publisher's context has under {@link LockObserver#CONTEXT_KEY}
 */
public record Caller(
    @Nullable LockedCall parent,
    Map<String, LockedCall> threadLocks,
    Transactions transactions,
    @Nullable Object observation) {

  boolean isBare() {
    return parent == null && transactions.open().isEmpty() && threadLocks.isEmpty();
  }

  /** Returns the hold that a request could re-enter, or throws if it needs more than that gives. */
  @Nullable ReentrantHold holdFor(LockRequest request, String key) {
    LockedCall outer = innermostWith(key);
    // Goes by what the lender asked for: shared calls run side by side even under a writer.
    if (outer != null && request.reenters(key, outer.requests)) {
      return outer.holdOf(key);
    }
    ReentrantHold kept = transactions.find(key);
    request.refuseUpgrade(key, kept != null && kept.shared);
    return kept;
  }

  /** As {@link Lender#lend}; null if the key is nobody's to lend. */
  @Nullable CompletableFuture<?> lend(String key, boolean together, CompletableFuture<?> finished) {
    // A lender that has just closed belongs to a call that no longer runs.
    for (LockedCall outer; (outer = innermostWith(key)) != null; ) {
      CompletableFuture<?> lent = outer.lender.lend(key, together, finished);
      if (lent != null) {
        return lent;
      }
    }
    Lender lender = transactions.lenderOf(key);
    return lender == null ? null : lender.lend(key, together, finished);
  }

  /** A thread's lock is on no stack, and counts as inside the methods under which it was taken. */
  private @Nullable LockedCall innermostWith(String key) {
    LockedCall outer =
        running().filter(call -> binarySearch(call.keys, key) >= 0).findFirst().orElse(null);
    LockedCall lock = threadLocks.get(key);
    if (lock == null || !lock.isRunning()) {
      return outer;
    }
    return outer == null || LockedCall.outwardFrom(lock).anyMatch(outer::equals) ? lock : outer;
  }

  private Stream<LockedCall> running() {
    return LockedCall.outwardFrom(parent).filter(LockedCall::isRunning);
  }

  /** Returns the keys that the locked methods and the transactions hold. */
  SortedSet<String> keptKeys() {
    SortedSet<String> kept = new TreeSet<>();
    running().forEach(outer -> kept.addAll(outer.keys));
    transactions.open().forEach(transaction -> kept.addAll(transaction.latest.keySet()));
    return kept;
  }
}
