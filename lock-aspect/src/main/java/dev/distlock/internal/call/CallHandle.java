package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.Text;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.util.ErrorHandler;

/** A call as users see it. */
public final class CallHandle implements LockHandle {

  private final LockedCall call;
  private final AtomicBoolean owns;
  private final Thread acquirer = Thread.currentThread();

  /** The handles that guard the acquirer's commits. */
  private final Set<LockedCall> guards;

  private CallHandle(LockedCall call, boolean owns) {
    this.call = call;
    this.owns = new AtomicBoolean(owns);
    guards = call.factory.stack().handles.get();
    if (owns && call.requests.get(0).untilTransactionEnds()) {
      guards.add(call);
    }
  }

  /** Returns the handle of a call that this thread has just entered. */
  public static LockHandle owning(LockedCall call) {
    return new CallHandle(call, true);
  }

  /** Returns the handle of an annotated method, which only that method's end frees. */
  public static LockHandle viewOf(LockedCall call) {
    return new CallHandle(call, false);
  }

  /** Use from another thread shows that the handle has outlived the task that acquired it. */
  private void noteUse() {
    if (!acquirer.equals(Thread.currentThread())) {
      guards.remove(call);
    }
  }

  @Override
  public String key() {
    return keys().get(0);
  }

  @Override
  public List<String> keys() {
    return LockRequest.union(call.requests, request -> request.named().names());
  }

  @Override
  public long fencingToken() {
    List<String> names = keys();
    if (names.size() > 1) {
      throw new IllegalStateException(
          "This lock has %d keys, each with its own token. Call fencingToken(key)"
              .formatted(names.size()));
    }
    return fencingToken(names.get(0));
  }

  @Override
  public long fencingToken(String key) {
    noteUse();
    for (LockRequest request : call.requests) {
      if (Collections.binarySearch(request.named().names(), key) >= 0) {
        return call.holdOf(request.named().keyOf().apply(key)).hold.fencingToken();
      }
    }
    throw new IllegalArgumentException(
        "This lock does not cover " + Text.quote(key) + ". Pass one of keys()");
  }

  @Override
  public boolean isHeld() {
    noteUse();
    return call.isHeld();
  }

  @Override
  public void onLost(Runnable action) {
    requireNonNull(action, "action");
    ErrorHandler log =
        e -> CallReport.LOG.warn(this + " was lost, and its onLost action failed", e);
    call.onLost(new DelegatingErrorHandlingRunnable(action, log));
  }

  @Override
  public void close() {
    if (!owns.getAndSet(false)) {
      return;
    }
    guards.remove(call);
    if (call.exit(null) instanceof LockLostException lost) {
      throw lost;
    }
  }

  @Override
  public String toString() {
    int others = keys().size() - 1;
    return "Lock " + Text.quote(key()) + (others == 0 ? "" : " and " + others + " more");
  }
}
