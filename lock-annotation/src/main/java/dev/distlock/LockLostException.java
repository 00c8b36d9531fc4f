package dev.distlock;

import org.jspecify.annotations.Nullable;

/**
 * The lock ended before the work did, so someone else may have run at the same time. The body may
 * have finished, so retry only work that is safe to run twice.
 *
 * <p>If the body threw, its exception is the {@linkplain #getCause cause} or a {@linkplain
 * #getSuppressed suppressed} exception. After {@link DistributedLock#maxHoldTime}, a suppressed
 * exception shows where the holder was stuck.
 */
public final class LockLostException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  private final boolean bodyFinished;

  /** Creates the exception for a key, with the reason in words and what the body threw. */
  public LockLostException(
      String key, String reason, boolean bodyFinished, @Nullable Throwable cause) {
    super(
        key,
        "was lost: "
            + reason
            + (bodyFinished ? ". The body finished" : ". The body did not finish"),
        cause);
    this.bodyFinished = bodyFinished;
  }

  /** Returns whether the body ran to its end, so that its effects outside a transaction stand. */
  public boolean bodyFinished() {
    return bodyFinished;
  }
}
