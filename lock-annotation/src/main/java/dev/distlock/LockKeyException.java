package dev.distlock;

import org.jspecify.annotations.Nullable;

/** The call's arguments gave no usable key. The work did not start. */
public final class LockKeyException extends DistributedLockException {

  private static final long serialVersionUID = 1L;

  /** Creates the exception for a key or its expression, with the cause and the fix in words. */
  public LockKeyException(String key, String reason, @Nullable Throwable cause) {
    super(key, "is not a usable key: " + reason, cause);
  }
}
