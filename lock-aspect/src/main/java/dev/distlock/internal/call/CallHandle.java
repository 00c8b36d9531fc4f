package dev.distlock.internal.call;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.Text;
import java.util.List;

/** A call as users see it. */
public final class CallHandle implements LockHandle {

  private final LockedCall call;

  // Guarded by this.
  private boolean owns;

  private CallHandle(LockedCall call, boolean owns) {
    this.call = call;
    this.owns = owns;
  }

  public static LockHandle owning(LockedCall call) {
    return new CallHandle(call, true);
  }

  /** Returns the handle of an annotated method, which only that method's end frees. */
  public static LockHandle viewOf(LockedCall call) {
    return new CallHandle(call, false);
  }

  @Override
  public String key() {
    return call.keys.get(0);
  }

  @Override
  public List<String> keys() {
    return call.keys;
  }

  @Override
  public long fencingToken() {
    if (call.keys.size() > 1) {
      throw new IllegalStateException(
          "This lock has %d keys, each with its own token. Invocation fencingToken(key)"
              .formatted(call.keys.size()));
    }
    return fencingToken(key());
  }

  @Override
  public long fencingToken(String key) {
    ReentrantHold held = call.find(key);
    if (held == null) {
      throw new IllegalArgumentException(
          "This lock does not cover " + Text.quote(key) + ". Pass one of keys()");
    }
    return held.hold.fencingToken();
  }

  @Override
  public boolean isHeld() {
    return call.isHeld();
  }

  @Override
  public void close() {
    synchronized (this) {
      if (!owns) {
        return;
      }
      owns = false;
    }
    try {
      call.checkReads();
    } catch (RuntimeException stale) {
      call.release().join();
      call.verdict(stale);
      throw stale;
    }
    call.release().join();
    if (call.verdict(null) instanceof LockLostException lost) {
      throw lost;
    }
  }

  @Override
  public String toString() {
    int others = call.keys.size() - 1;
    return "Lock " + Text.quote(key()) + (others == 0 ? "" : " and " + others + " more");
  }
}
