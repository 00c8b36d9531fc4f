package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.Text;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A call as users see it. */
public final class CallHandle implements LockHandle {

  private final LockedCall call;

  private final Thread acquirer = Thread.currentThread();
  private final Runnable endGuard;

  private final AtomicBoolean owns;

  private CallHandle(LockedCall call, boolean owns, Runnable endGuard) {
    this.call = call;
    this.owns = new AtomicBoolean(owns);
    this.endGuard = endGuard;
  }

  /**
   * Returns the handle of a call that this thread has just entered.
   *
   * @param guarding whether the handle guards this thread's commits
   */
  public static LockHandle owning(LockedCall call, CallStack stack, boolean guarding) {
    return new CallHandle(call, true, guarding ? stack.guardThread(call) : () -> {});
  }

  /** Returns the handle of an annotated method, which only that method's end frees. */
  public static LockHandle viewOf(LockedCall call) {
    return new CallHandle(call, false, () -> {});
  }

  /** Use from another thread shows that the handle has outlived the task that acquired it. */
  private void noteUse() {
    if (!acquirer.equals(Thread.currentThread())) {
      endGuard.run();
    }
  }

  @Override
  public String key() {
    return keys().get(0);
  }

  @Override
  public List<String> keys() {
    return call.requests.size() == 1
        ? call.requests.get(0).named().names()
        : call.requests.stream()
            .flatMap(each -> each.named().names().stream())
            .distinct()
            .sorted()
            .toList();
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
    call.onLost(
        () -> {
          try {
            action.run();
          } catch (RuntimeException | Error e) {
            CallReport.LOG.warn(this + " was lost, and its onLost action failed", e);
          }
        });
  }

  @Override
  public void close() {
    if (!owns.getAndSet(false)) {
      return;
    }
    endGuard.run();
    try {
      call.reads().workEnded();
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
    int others = keys().size() - 1;
    return "Lock " + Text.quote(key()) + (others == 0 ? "" : " and " + others + " more");
  }
}
