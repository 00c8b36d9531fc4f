package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockLostException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the loss of its lock does to one call. It stops the work, though never during a {@link
 * Commit}. It fails the call, unless the work is safely stored: a caller that is told of a failure
 * would repeat work that is already stored, such as a payment.
 */
public final class LossPolicy {

  /**
   * How far the work has come. Only a transaction that is not read-only counts as a commit.
   *
   * <pre>
   * RUNNING        a commit                       PARTLY_STORED
   * RUNNING        the body ends                  UNSTORED
   * PARTLY_STORED  the body ends, lock held       STORED
   * PARTLY_STORED  the body ends, lock lost       UNSTORED
   * PARTLY_STORED  the release, lock lost         RUNNING
   * (UN)STORED     a commit                       COMPLETE
   * any            a retry begins the body again  RUNNING or PARTLY_STORED
   * </pre>
   */
  enum Progress {
    /** The body runs, and has committed nothing. */
    RUNNING,
    /** The body runs, and has committed something. */
    PARTLY_STORED,
    /** The body has ended with nothing committed, or with work that came after the loss. */
    UNSTORED,
    /** The body has ended under the lock, and had committed something. */
    STORED,
    /** A transaction has committed after the body, so it was the method's own. */
    COMPLETE
  }

  /** Whether the work is to be stopped. */
  private enum Stop {
    /** No key is lost, or its annotation has {@code interruptOnLoss = false}. */
    NOT_DUE,
    /** A key is lost, but a commit is under way or there is no way to stop the work yet. */
    DUE,
    SENT
  }

  @GuardedBy("this")
  private Progress progress = Progress.RUNNING;

  @GuardedBy("this")
  private Stop stop = Stop.NOT_DUE;

  @GuardedBy("this")
  private @Nullable Runnable stopper;

  @GuardedBy("this")
  private int commitsUnderWay;

  /** What the latest run of the body threw. */
  @GuardedBy("this")
  private @Nullable Throwable bodyFailure;

  /** Sets how to stop the work. That runs under this monitor, and must not block. */
  public synchronized void arm(Runnable stopper) {
    this.stopper = stopper;
    stopAgain();
  }

  /** Repeats the stop, if one is due. */
  public synchronized void stopAgain() {
    stop = stop == Stop.SENT ? Stop.DUE : stop;
    stopIfDue();
  }

  /** Once this returns, the work will not be stopped. */
  public synchronized void disarm() {
    stopper = null;
  }

  synchronized void keyLost() {
    stop = stop == Stop.NOT_DUE ? Stop.DUE : stop;
    stopIfDue();
  }

  @GuardedBy("this")
  private void stopIfDue() {
    if (stop == Stop.DUE
        && stopper != null
        && commitsUnderWay == 0
        && progress != Progress.COMPLETE) {
      stop = Stop.SENT;
      stopper.run();
    }
  }

  synchronized void bodyBegan() {
    progress = hasStoredWork() ? Progress.PARTLY_STORED : Progress.RUNNING;
    bodyFailure = null;
    stopIfDue();
  }

  synchronized void bodyEnded(boolean storedAndHeld, @Nullable Throwable failure) {
    if (isBodyRunning()) {
      progress = storedAndHeld && hasStoredWork() ? Progress.STORED : Progress.UNSTORED;
    }
    bodyFailure = failure;
  }

  /**
   * The end of a future's or a handle's body is not seen, so the release stands in for it. If the
   * lock was lost by then, an earlier commit does not excuse the work that came after it.
   */
  synchronized void released(boolean storedAndHeld) {
    disarm();
    if (isBodyRunning() && !storedAndHeld) {
      progress = Progress.RUNNING;
    }
  }

  synchronized void commitBegan() {
    commitsUnderWay++;
  }

  synchronized void commitEnded(boolean stored) {
    commitsUnderWay--;
    if (stored) {
      progress = isBodyRunning() ? Progress.PARTLY_STORED : Progress.COMPLETE;
    }
    stopIfDue();
  }

  synchronized Progress progress() {
    return progress;
  }

  /** Returns whether a commit has stored work that no later loss has put in doubt. */
  public synchronized boolean hasStoredWork() {
    return progress != Progress.RUNNING && progress != Progress.UNSTORED;
  }

  synchronized boolean isBodyRunning() {
    return progress == Progress.RUNNING || progress == Progress.PARTLY_STORED;
  }

  synchronized boolean bodyReturned() {
    return !isBodyRunning() && bodyFailure == null;
  }

  /** Returns whether the method's own transaction has committed, so that no work is left. */
  public synchronized boolean isComplete() {
    return progress == Progress.COMPLETE;
  }

  synchronized @Nullable Throwable bodyFailure() {
    return bodyFailure;
  }

  /** Spring drops what a body threw if the commit that follows is refused. */
  void addBodyFailureTo(LockLostException refusedCommit) {
    Throwable thrown = bodyFailure();
    if (thrown != null
        && !thrown.equals(refusedCommit)
        && !thrown.equals(refusedCommit.getCause())
        && !List.of(refusedCommit.getSuppressed()).contains(thrown)) {
      refusedCommit.addSuppressed(thrown);
    }
  }

  /** Returns whether a call that lost its lock and ended like this must report the loss instead. */
  synchronized boolean failsCall(@Nullable Throwable failure) {
    if (failure == null) {
      return !hasStoredWork();
    }
    return !isComplete() && !(failure instanceof LockLostException || failure instanceof Error);
  }
}
