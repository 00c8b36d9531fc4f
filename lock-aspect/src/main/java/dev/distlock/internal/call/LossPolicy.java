package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the loss of its lock does to one call: it stops the work, though never during a commit, and
 * fails the call, though not one whose transaction has committed.
 */
public final class LossPolicy {

  private final @Nullable String method;

  // Guarded by this.
  private @Nullable Runnable stop;
  private List<Object> commits = List.of();
  private boolean lost;
  private boolean stopped;
  private boolean committed;
  private boolean ownCommitted;

  LossPolicy(@Nullable String method) {
    this.method = method;
  }

  /** Sets how to stop the work. That runs under this monitor, and must not block. */
  public synchronized void arm(Runnable stop) {
    this.stop = stop;
    stopAgain();
  }

  /** Repeats the stop, if one is due. */
  public synchronized void stopAgain() {
    stopped = false;
    stopIfDue();
  }

  /** Once this returns, the work will not be stopped. */
  public synchronized void disarm() {
    stop = null;
  }

  synchronized void noticed() {
    lost = true;
    stopIfDue();
  }

  private void stopIfDue() {
    if (lost && stop != null && !stopped && commits.isEmpty() && !ownCommitted) {
      stopped = true;
      stop.run();
    }
  }

  /** Returns whether the transaction is that of the locked method, and so ends with its body. */
  public boolean isOwn(@Nullable String transactionName) {
    return method != null && method.equals(transactionName);
  }

  public synchronized void commitBegan(Object transaction) {
    commits = new ArrayList<>(commits);
    commits.add(transaction);
  }

  /**
   * Does nothing unless this transaction began a commit.
   *
   * @param wrote whether it committed and was not read-only
   */
  public synchronized void commitEnded(Object transaction, @Nullable String name, boolean wrote) {
    if (!commits.isEmpty() && commits.remove(transaction)) {
      committed |= wrote;
      ownCommitted |= wrote && isOwn(name);
      stopIfDue();
    }
  }

  /** Work that was rolled back after the loss is not saved by an earlier commit. */
  synchronized void rolledBack(Object transaction, boolean afterLoss) {
    committed &= ownCommitted || !afterLoss;
    commitEnded(transaction, null, false);
  }

  public synchronized boolean hasCommitted() {
    return committed;
  }

  /** Returns whether a call that lost its lock and ended like this must report the loss instead. */
  synchronized boolean failsCall(@Nullable Throwable failure) {
    if (failure == null) {
      return !committed;
    }
    return !ownCommitted && !(failure instanceof LockLostException) && !(failure instanceof Error);
  }
}
