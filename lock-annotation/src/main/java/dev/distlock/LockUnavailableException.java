package dev.distlock;

import org.jspecify.annotations.Nullable;

/**
 * Redis gave no usable answer in time, or the application is shutting down. The work did not start,
 * and nothing is known about who has the lock.
 */
public final class LockUnavailableException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  /** Creates the exception for a key, with the reason in words. */
  public LockUnavailableException(String key, String reason, @Nullable Throwable cause) {
    super(key, "is unavailable: " + reason, cause);
  }
}
