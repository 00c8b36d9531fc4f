package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.call.LockRequest.Minimum;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One request's least and longest hold. When the longest passes, it records where the holder is.
 */
final class HoldTimes {

  private final LockRequest request;
  private final Holder holder;
  private final Executor callbacks;

  /** Only the timer thread uses it. */
  private @Nullable Throwable stuck;

  private HoldTimes(LockRequest request, Holder holder, Executor callbacks) {
    this.request = request;
    this.holder = holder;
    this.callbacks = callbacks;
  }

  /** Call it once the call has all its keys. */
  static void apply(LockRequest request, LockedCall call, Executor callbacks) {
    long minHold = request.spec().minHoldMillis();
    if (minHold == 0 && request.maxHoldNanos() == 0) {
      return;
    }
    var times = new HoldTimes(request, call.holder, callbacks);
    for (String name : request.keys()) {
      ReentrantHold key = call.holdOf(name);
      // The lease has the minimum hold of the request that acquired it, counted from then.
      if (minHold > 0 && !(call.requests.size() == 1 && call.acquiredHere(key))) {
        key.hold.keepFor(minHold);
      }
      if (request.maxHoldNanos() > 0) {
        // A transaction that keeps the key can hang too, but a caller's own key is not ours to cap.
        times.impose(key, call.acquiredHere(key) ? key.unused : call.finished);
      }
    }
  }

  /** Call it as the call leaves its keys. A caller's transaction may yet fail or commit. */
  static void settle(LockRequest request, LockedCall call, boolean failed) {
    long minHold = request.spec().minHoldMillis();
    for (String name : minHold == 0 ? List.<String>of() : request.keys()) {
      ReentrantHold key = call.holdOf(name);
      if (request.minimum() == Minimum.AFTER_THE_WORK) {
        key.hold.keepFor(minHold);
      }
      if (request.minimum() != Minimum.UNLESS_FAILED
          || (!failed && call.transactions.open().isEmpty())) {
        key.oweMinimumHold();
      } else if (failed) {
        key.failed();
      }
    }
  }

  /** Loses the key unless the future completes in time. */
  private void impose(ReentrantHold key, CompletableFuture<?> lifted) {
    Alarm alarm = key.hold.loseAfter(request.maxHoldNanos(), () -> reached(key));
    lifted.thenRun(alarm::cancel);
  }

  private void reached(ReentrantHold key) {
    if (!key.hold.isHeld()) {
      return;
    }
    if (stuck == null) {
      String problem =
          "reached its maxHoldTime of " + NANOSECONDS.toMillis(request.maxHoldNanos()) + " ms";
      Throwable where = holder.whereStuck(problem);
      stuck = where;
      callbacks.execute(
          () -> CallReport.LOG.warn("Lock " + Text.quote(request.keys()) + " " + problem, where));
    }
    key.stuck = stuck;
  }
}
