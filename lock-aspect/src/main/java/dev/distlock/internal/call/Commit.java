package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Decides whether a transaction may commit. Every kind of transaction reports here, in three steps:
 * {@link #begin}, {@link #refuseIfLost} when that has completed, and {@link #ended}.
 *
 * <p>A commit is refused if a key that it relies on is lost. From the first step to the last, a
 * loss does not interrupt the calls around the commit: an interrupt could break the connection, and
 * leave the outcome unknown.
 */
public final class Commit {

  /** How a transaction ended. */
  public enum Outcome {
    COMMITTED,
    ROLLED_BACK,
    UNKNOWN;

    /** Takes one of Spring's status codes, which are the same for reactive transactions. */
    public static Outcome of(int status) {
      return switch (status) {
        case TransactionSynchronization.STATUS_COMMITTED -> COMMITTED;
        case TransactionSynchronization.STATUS_ROLLED_BACK -> ROLLED_BACK;
        default -> UNKNOWN;
      };
    }
  }

  private final Collection<LockedCall> calls;
  private final TransactionKeys kept;
  private final boolean readOnly;
  private final AtomicBoolean underWay = new AtomicBoolean();

  /**
   * Describes a commit that is about to begin.
   *
   * @param calls the running calls inside which it happens
   * @param kept the keys that the transaction itself keeps
   */
  public Commit(Collection<LockedCall> calls, TransactionKeys kept, boolean readOnly) {
    this.calls = calls;
    this.kept = kept;
    this.readOnly = readOnly;
  }

  /** Asks the store about every key. The future never fails. */
  public CompletableFuture<?> begin() {
    Set<KeyInUse> keys = keys();
    if (!keys.isEmpty()) {
      StackRoom.require();
    }
    underWay.set(true);
    calls.forEach(call -> call.losses().commitBegan());
    return KeyInUse.forAll(keys, KeyInUse::confirm);
  }

  /** Throws if the transaction must roll back instead. */
  public void refuseIfLost() {
    for (LockedCall call : calls) {
      LossPolicy losses = call.losses();
      refuseIfLost(call.held(), losses.bodyReturned(), losses.bodyFailure());
    }
    Throwable failure = kept.lastFailure();
    refuseIfLost(kept.reliedOn(), failure == null, failure);
  }

  private static void refuseIfLost(
      List<KeyInUse> keys, boolean bodyFinished, @Nullable Throwable cause) {
    LockLostException lost =
        KeyInUse.firstLoss(keys, ". The transaction is rolled back", bodyFinished, cause);
    if (lost != null) {
      throw lost;
    }
  }

  /** Comes before the transaction frees its keys, also if it never began to commit. */
  public void ended(Outcome outcome) {
    if (outcome == Outcome.ROLLED_BACK) {
      calls.forEach(LockedCall::transactionRolledBack);
      kept.reliedOn().forEach(KeyInUse::workFailed);
    } else if (!readOnly) {
      keys().forEach(KeyInUse::oweMinimumHold);
    }
    if (underWay.getAndSet(false)) {
      boolean stored = outcome == Outcome.COMMITTED && !readOnly;
      calls.forEach(call -> call.losses().commitEnded(stored));
    }
  }

  private Set<KeyInUse> keys() {
    Set<KeyInUse> keys = new LinkedHashSet<>(kept.reliedOn());
    calls.forEach(call -> keys.addAll(call.held()));
    return keys;
  }
}
