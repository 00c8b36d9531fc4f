package dev.distlock;

/** Someone else was seen to have the lock, and the wait time is over. The work did not start. */
public final class LockBusyException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  /** Creates the exception for a key. */
  public LockBusyException(String key) {
    this(key, "someone else holds it. Try again later, or allow a longer waitTime");
  }

  /** Creates the exception for a key, with words on who holds it and what to do. */
  public LockBusyException(String key, String explanation) {
    super(key, "is busy: " + explanation, null);
  }
}
