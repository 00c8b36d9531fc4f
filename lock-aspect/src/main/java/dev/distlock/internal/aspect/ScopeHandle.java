package dev.distlock.internal.aspect;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.Text;
import java.util.List;

/** A scope as users see it. */
final class ScopeHandle implements LockHandle {

  private final LockScope scope;

  // Guarded by this.
  private boolean owns;

  private ScopeHandle(LockScope scope, boolean owns) {
    this.scope = scope;
    this.owns = owns;
  }

  static LockHandle owning(LockScope scope) {
    return new ScopeHandle(scope, true);
  }

  /** Returns the handle of an annotated method, which only that method's end frees. */
  static LockHandle viewOf(LockScope scope) {
    return new ScopeHandle(scope, false);
  }

  @Override
  public String key() {
    return scope.keys.get(0);
  }

  @Override
  public List<String> keys() {
    return scope.keys;
  }

  @Override
  public long fencingToken() {
    if (scope.keys.size() > 1) {
      throw new IllegalStateException(
          "This lock has %d keys, each with its own token. Call fencingToken(key)"
              .formatted(scope.keys.size()));
    }
    return fencingToken(key());
  }

  @Override
  public long fencingToken(String key) {
    HeldKey held = scope.find(key);
    if (held == null) {
      throw new IllegalArgumentException(
          "This lock does not cover " + Text.quote(key) + ". Pass one of keys()");
    }
    return held.hold.fencingToken();
  }

  @Override
  public boolean isHeld() {
    return scope.isHeld();
  }

  @Override
  public void close() {
    synchronized (this) {
      if (!owns) {
        return;
      }
      owns = false;
    }
    scope.exit().join();
    if (scope.verdict(null) instanceof LockLostException lost) {
      throw lost;
    }
  }

  @Override
  public String toString() {
    int others = scope.keys.size() - 1;
    return "Lock " + Text.quote(key()) + (others == 0 ? "" : " and " + others + " more");
  }
}
