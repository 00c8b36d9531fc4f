package dev.distlock;

/** Someone else was seen to have the lock, and the wait time is over. The work did not start. */
public final class LockBusyException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  private final String holder;

  /** Creates the exception for a key. */
  public LockBusyException(String key) {
    this(key, "someone else holds it. Try again later, or allow a longer waitTime");
  }

  /** Creates the exception for a key, with words on what to do. */
  public LockBusyException(String key, String explanation) {
    this(key, explanation, "someone else");
  }

  /** Creates the exception for a key, with words on what to do and on who holds it. */
  public LockBusyException(String key, String explanation, String holder) {
    super(key, "is busy: " + explanation, null);
    this.holder = holder;
  }

  /**
   * Returns who holds the key, in words for a log: a process and its host, or a method of this
   * process and its thread. The message leaves that out, so that it can be shown to a client.
   */
  public String holder() {
    return holder;
  }
}
