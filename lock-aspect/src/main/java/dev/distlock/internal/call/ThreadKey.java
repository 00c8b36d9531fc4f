package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockHandle;
import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock.Alarm;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A key that one thread has, from its first {@code lock()} to its last {@code unlock()}. */
final class ThreadKey {

  private static final Log LOG = LogFactory.getLog(ThreadKey.class);

  private static final long OWNER_CHECK_NANOS = SECONDS.toNanos(1);

  private final CallFactory calls;
  private final LockedCall call;
  private final LockHandle handle;
  private final Thread owner = Thread.currentThread();
  private volatile Alarm ownerCheck = Alarm.NONE;

  /** Only the owner uses this. */
  private long depth;

  /** For a call that this thread has just entered. */
  ThreadKey(CallFactory calls, LockedCall call) {
    this.calls = calls;
    this.call = call;
    handle = CallHandle.owning(call, calls);
    checkOwner();
  }

  String key() {
    return call.keys().get(0);
  }

  LockedCall call() {
    return call;
  }

  void locked() {
    depth++;
  }

  /** Returns whether that was the last {@code unlock()}. */
  boolean unlocked() {
    return --depth == 0;
  }

  void free() {
    try {
      handle.close();
    } finally {
      // If the stack overflowed before the close, the check must still free the key.
      if (!call.isRunning()) {
        ownerCheck.cancel();
      }
    }
  }

  /**
   * No other thread may unlock, so the lock of a thread that has ended would be renewed for ever.
   */
  private void checkOwner() {
    if (!call.isRunning()) {
      return;
    }
    if (owner.isAlive()) {
      ownerCheck = calls.clock().after(OWNER_CHECK_NANOS, this::checkOwner);
    } else {
      calls.callbacks().execute(this::freeForEndedOwner);
    }
  }

  private void freeForEndedOwner() {
    LOG.warn(
        "%s is freed, as its thread %s has ended without unlock(). Unlock in a finally block"
            .formatted(handle, Text.quote(owner.getName())));
    calls.offTheEngine(call.release(null)).thenRun(() -> call.verdict(null));
  }
}
