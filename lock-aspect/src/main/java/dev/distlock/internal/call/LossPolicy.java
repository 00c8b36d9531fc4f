package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the loss of its lock does to one call. It stops the work, though never during a commit. It
 * fails the call, unless a transaction has committed and the lock was held when the body ended.
 */
public final class LossPolicy {

  // Guarded by this.
  private @Nullable Runnable stop;
  private List<Object> commits = List.of();
  private boolean lost;
  private boolean stopped;
  private boolean committed;
  private boolean bodyEnded;
  private @Nullable Throwable bodyFailure;

  /** The method's own transaction is the one that commits after its body. */
  private boolean ownCommitted;

  LossPolicy() {}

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

  /** Advice inside the lock may run the body more than once. */
  public synchronized void bodyBegan() {
    bodyEnded = false;
    bodyFailure = null;
    ownCommitted = false;
    stopIfDue();
  }

  synchronized void bodyEnded(boolean excusable, @Nullable Throwable failure) {
    workEnded(excusable);
    bodyEnded = true;
    bodyFailure = failure;
  }

  /** For a future or a handle, the body's end is not seen, and the release stands in for it. */
  synchronized void workEnded(boolean excusable) {
    committed &= excusable || bodyEnded;
  }

  synchronized boolean bodyReturned() {
    return bodyEnded && bodyFailure == null;
  }

  synchronized @Nullable Throwable bodyFailure() {
    return bodyFailure;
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
  public synchronized void commitEnded(Object transaction, boolean wrote) {
    if (!commits.isEmpty() && commits.remove(transaction)) {
      committed |= wrote;
      ownCommitted |= wrote && bodyEnded;
      stopIfDue();
    }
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
