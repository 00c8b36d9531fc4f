package dev.distlock;

/** The thread was interrupted before it had the lock. The work did not start; the flag is kept. */
public final class LockInterruptedException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  /** Creates the exception for a key. */
  public LockInterruptedException(String key) {
    super(key, "was not acquired: the thread was interrupted", null);
  }
}
