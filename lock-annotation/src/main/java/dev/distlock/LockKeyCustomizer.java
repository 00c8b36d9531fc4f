package dev.distlock;

/**
 * Changes every key that a caller names, for example to add its tenant. Declare one as a bean.
 *
 * <p>It runs once for each key, on the caller's thread. That covers annotations, handles, {@link
 * DistributedLocks#asLock} when it is locked, and {@link DistributedLocks#inspect}. A {@link
 * LockHandle} goes on using the caller's own names. Exceptions, logs, the Actuator endpoint and
 * {@code TestLocks} use the final keys.
 */
@FunctionalInterface
public interface LockKeyCustomizer {

  /** Returns the final key, without {@code distributed-lock.key-prefix}. */
  String customize(String key);
}
