package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a transaction may commit. Every kind of transaction reports here, in three steps:
 * {@link #begin}, {@link #refuseIfUnsafe} when that has completed, and {@link #ended}.
 *
 * <p>A commit is refused if a key that it relies on is lost. From the first step to the last, a
 * loss does not interrupt the calls around the commit.
 */
public final class Commit {

  /** How a transaction ended, in the order of Spring's status codes. */
  public enum Outcome {
    COMMITTED,
    ROLLED_BACK,
    UNKNOWN;

    public static Outcome of(int status) {
      return values()[status];
    }
  }

  private final Collection<LockedCall> calls;
  private final TransactionHolds kept;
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
    this.kept = kept != null ? kept : new TransactionHolds();
    this.readOnly = readOnly;
  }

  /** Asks the store about every key. The future never fails. */
  public CompletableFuture<?> begin() {
    underWay.set(true);
    calls.forEach(call -> call.losses.commitBegan());
    return ReentrantHold.forAll(keys(), key -> key.hold.confirm());
  }

  private Set<ReentrantHold> keys() {
    Set<ReentrantHold> keys = new LinkedHashSet<>(kept.keys());
    calls.forEach(call -> keys.addAll(call.held));
    return keys;
  }

  /** Throws if the transaction must roll back instead. */
  public void refuseIfUnsafe() {
    for (LockedCall call : calls) {
      refuseIfLost(call.held, call.losses.bodyReturned(), call.losses.bodyFailure);
    }
    Throwable failure = kept.lastFailure;
    refuseIfLost(kept.keys(), failure == null, failure);
  }

  private static void refuseIfLost(
      List<ReentrantHold> keys, boolean bodyFinished, @Nullable Throwable cause) {
    LockLostException lost =
        ReentrantHold.firstLoss(keys, ". The transaction is rolled back", bodyFinished, cause);
    if (lost != null) {
      throw lost;
    }
  }

  /** Comes before the transaction frees its keys, also if it never began to commit. */
  public void ended(Outcome outcome) {
    if (outcome == Outcome.ROLLED_BACK) {
      // A transaction that ends after a method's body is that method's own.
      calls.stream().filter(call -> !call.losses.isBodyRunning()).forEach(LockedCall::rolledBack);
      kept.keys().forEach(ReentrantHold::failed);
    } else if (!readOnly) {
      keys().forEach(ReentrantHold::oweMinimumHold);
    }
    if (underWay.getAndSet(false)) {
      calls.forEach(call -> call.losses.commitEnded(outcome == Outcome.COMMITTED && !readOnly));
    }
  }
}
