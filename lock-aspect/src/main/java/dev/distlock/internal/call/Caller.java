package dev.distlock.internal.call;

import dev.distlock.internal.engine.Hold;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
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
record Caller(
    @Nullable LockedCall parent,
    Map<String, LockedCall> threadLocks,
    Transactions transactions,
    @Nullable Object observation) {

  /** Returns whether there is nothing to re-enter, as for most calls. */
  boolean hasNothing() {
    return parent == null && !transactions.anyOpen() && threadLocks.isEmpty();
  }

  /**
   * Returns the key if a request could re-enter it. Throws if that gives the request too little.
   */
  @Nullable KeyInUse find(LockRequest request, String key) {
    LockedCall outer = innermostWith(key);
    // This goes by what the outer call asked for, and not by how the key is held. Shared calls run
    // side by side even under an exclusive one, so none of them may be treated as exclusive.
    if (outer != null && request.reenters(key, outer.requests())) {
      return outer.held(key);
    }
    KeyInUse kept = transactions.find(key);
    request.refuseUpgrade(key, kept != null && kept.isShared());
    return kept;
  }

  /** As {@link Lender#lend}. The future is done at once if nobody could lend the key. */
  CompletableFuture<?> lend(String key, boolean together, CompletableFuture<?> finished) {
    // A lender that has just closed belongs to a call that no longer runs, so look again.
    for (LockedCall outer = innermostWith(key); outer != null; outer = innermostWith(key)) {
      Optional<CompletableFuture<?>> lent = outer.lender().lend(key, together, finished);
      if (lent.isPresent()) {
        return lent.get();
      }
    }
    return transactions
        .lenderOf(key)
        .flatMap(lender -> lender.lend(key, together, finished))
        .orElse(Hold.DONE);
  }

  /** A thread's lock is on no stack, and counts as inside the methods under which it was taken. */
  private @Nullable LockedCall innermostWith(String key) {
    LockedCall method =
        running()
            .filter(call -> Collections.binarySearch(call.keys(), key) >= 0)
            .findFirst()
            .orElse(null);
    LockedCall lock = threadLocks.get(key);
    if (lock == null || !lock.isRunning()) {
      return method;
    }
    return method == null || lock.enclosing().anyMatch(method::equals) ? lock : method;
  }

  private Stream<LockedCall> running() {
    return LockedCall.outwardFrom(parent).filter(LockedCall::isRunning);
  }

  /** Returns the keys that the locked methods and the transactions hold, in a new set. */
  SortedSet<String> keptKeys() {
    SortedSet<String> kept = new TreeSet<>();
    running().forEach(outer -> kept.addAll(outer.keys()));
    transactions.open().forEach(transaction -> kept.addAll(transaction.names()));
    return kept;
  }
}
