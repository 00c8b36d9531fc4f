package dev.distlock.internal.call;

import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The code around a call, whose keys the call re-enters.
 *
 * @param parent the innermost locked method
 * @param threadLocks those of the call's keys that its thread has through {@code asLock}
 */
record Caller(
    @Nullable LockedCall parent, Map<String, LockedCall> threadLocks, Transactions transactions) {

  boolean isBare() {
    return parent == null && transactions.open().isEmpty() && threadLocks.isEmpty();
  }

  @Nullable ReentrantHold find(String key) {
    LockedCall outer = innermostWith(key);
    return outer != null ? outer.find(key) : transactions.find(key);
  }

  /** Goes by what the lender asked for: shared calls run side by side even under a writer. */
  boolean hasShared(String key) {
    LockedCall outer = innermostWith(key);
    if (outer != null) {
      return outer.askedShared(key);
    }
    ReentrantHold kept = find(key);
    return kept != null && kept.shared;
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
    LockedCall outer = parent;
    while (outer != null && !(outer.isRunning() && outer.find(key) != null)) {
      outer = outer.parent;
    }
    LockedCall lock = threadLocks.get(key);
    return lock != null && lock.isRunning() && (outer == null || isInside(lock, outer))
        ? lock
        : outer;
  }

  private static boolean isInside(LockedCall call, LockedCall outer) {
    return call.parent != null && (call.parent.equals(outer) || isInside(call.parent, outer));
  }

  /** Returns the keys that the locked methods and the transactions hold. */
  SortedSet<String> keptKeys() {
    SortedSet<String> kept = new TreeSet<>();
    for (LockedCall outer = parent; outer != null; outer = outer.parent) {
      if (outer.isRunning()) {
        kept.addAll(outer.keys);
      }
    }
    transactions.open().forEach(transaction -> kept.addAll(transaction.keptKeys()));
    return kept;
  }
}
