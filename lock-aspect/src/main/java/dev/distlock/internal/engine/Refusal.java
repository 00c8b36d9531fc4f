package dev.distlock.internal.engine;

import dev.distlock.DistributedLockException;
import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.StoreFault;
import org.jspecify.annotations.Nullable;

/**
 * Why a key was not acquired. It has no stack trace, since it arises on the engine's threads; the
 * caller makes the public exception on its own.
 */
public final class Refusal extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String key;

  /** Null if the key was busy. */
  private final @Nullable String outage;

  private Refusal(String key, @Nullable String outage, @Nullable StoreFault fault) {
    super(outage, fault, false, false);
    this.key = key;
    this.outage = outage;
  }

  public static Refusal busy(String key) {
    return new Refusal(key, null, null);
  }

  static Refusal unavailable(String key, @Nullable StoreFault fault) {
    return new Refusal(
        key,
        fault == null
            ? "Redis did not answer in time. Check that it is reachable, or raise"
                + " distributed-lock.redis-timeout"
            : String.valueOf(fault.getMessage()),
        fault);
  }

  static Refusal shuttingDown(String key) {
    return new Refusal(key, "the application is shutting down", null);
  }

  static Refusal lostWhileWaiting(String key) {
    return new Refusal(key, "it was lost while the call waited for its other keys", null);
  }

  public boolean isBusy() {
    return outage == null;
  }

  public DistributedLockException toException() {
    return outage == null
        ? new LockBusyException(key)
        : new LockUnavailableException(key, outage, getCause());
  }
}
