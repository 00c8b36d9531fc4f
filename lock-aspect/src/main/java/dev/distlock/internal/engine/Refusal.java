package dev.distlock.internal.engine;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.StoreFault;
import org.jspecify.annotations.Nullable;

/**
 * Why a key was not acquired. It has no stack trace, since it arises on the engine's threads; the
 * caller makes the public exception on its own.
 */
public final class Refusal extends RuntimeException {

  private static final long serialVersionUID = 1L;
  private static final String NO_ANSWER =
      "Redis did not answer in time. Check that it is reachable, or raise distributed-lock.redis-timeout";

  private final String key;

  private final transient Object holder;

  /** The outage, which becomes the message, is null if the key was busy. */
  private Refusal(String key, @Nullable String outage, @Nullable StoreFault fault, Object holder) {
    super(outage, fault, false, false);
    this.key = key;
    this.holder = holder;
  }

  public static Refusal busy(String key, Object holder) {
    return new Refusal(key, null, null, holder);
  }

  static Refusal unavailable(String key, @Nullable StoreFault fault) {
    return new Refusal(
        key, fault == null ? NO_ANSWER : String.valueOf(fault.getMessage()), fault, "");
  }

  static Refusal overloaded(String key, int limit) {
    String outage =
        " callers on this node are waiting for locks already. Limit how many run at once";
    return new Refusal(key, limit + outage, null, "");
  }

  static Refusal shuttingDown(String key) {
    return new Refusal(key, "the application is shutting down", null, "");
  }

  public static Refusal lostWhileWaiting(String key) {
    return new Refusal(key, "it was lost while the call waited for its other keys", null, "");
  }

  public String key() {
    return key;
  }

  public boolean isBusy() {
    return getMessage() == null;
  }

  boolean isOutage() {
    return getCause() instanceof StoreFault fault && fault.kind() == StoreFault.Kind.OUTAGE;
  }

  /** Returns who has a busy key: what was given to {@link Hold#assignTo}, or else words. */
  public Object holder() {
    return holder;
  }

  /** For a refusal that is not {@link #isBusy busy}. */
  public LockUnavailableException toException() {
    return new LockUnavailableException(key, String.valueOf(getMessage()), getCause());
  }
}
