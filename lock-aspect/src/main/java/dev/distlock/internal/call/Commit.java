package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a transaction may commit. Every kind of transaction reports here, in three steps:
 * {@link #begin}, {@link #refuseIfUnsafe} when that has completed, and {@link #ended}.
 *
 * <p>A commit is refused if a key that it relies on is lost, or if work under a key has read stale
 * data. From the first step to the last, a loss does not interrupt the calls around the commit.
 */
public final class Commit {

  private final Collection<LockedCall> calls;
  private final @Nullable TransactionHolds kept;
  private final boolean readOnly;
  private final AtomicBoolean underWay = new AtomicBoolean();

  /**
   * Describes a commit that is about to begin.
   *
   * @param calls the running calls inside which it happens
   * @param kept the keys that the transaction itself keeps
   */
  public Commit(Collection<LockedCall> calls, @Nullable TransactionHolds kept, boolean readOnly) {
    this.calls = calls;
    this.kept = kept;
    this.readOnly = readOnly;
  }

  /** Asks the store about every key. The future never fails. */
  public CompletableFuture<?> begin() {
    underWay.set(true);
    Set<ReentrantHold> keys = new LinkedHashSet<>();
    for (LockedCall call : calls) {
      call.losses.commitBegan();
      keys.addAll(call.held());
    }
    if (kept != null) {
      keys.addAll(kept.keys());
    }
    return ReentrantHold.forAll(keys, key -> key.hold.confirm());
  }

  /** Throws if the transaction must roll back instead. */
  public void refuseIfUnsafe() {
    for (LockedCall call : calls) {
      refuseIfLost(call.held(), call.losses.bodyReturned(), call.losses.bodyFailure());
    }
    if (kept != null) {
      Throwable failure = kept.lastFailure();
      refuseIfLost(kept.keys(), failure == null, failure);
      kept.readChecks().forEach(ReadGuard.Check::beforeCallersCommit);
    }
    if (!readOnly) {
      calls.forEach(call -> call.reads().beforeInnerCommit());
    }
  }

  private static void refuseIfLost(
      Collection<ReentrantHold> keys, boolean bodyFinished, @Nullable Throwable cause) {
    keys.forEach(key -> key.hold.isHeld()); // records a deadline that has just passed
    LockLostException lost =
        ReentrantHold.firstLoss(keys, ". The transaction is rolled back", bodyFinished, cause);
    if (lost != null) {
      throw lost;
    }
  }

  /** The {@link LossPolicy} of each call now knows whether its work has been stored. */
  public void ended(boolean committed) {
    if (underWay.getAndSet(false)) {
      calls.forEach(call -> call.losses.commitEnded(committed && !readOnly));
    }
  }
}
