package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.call.LockRequest.Minimum;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/**
 * One request's least and longest hold. When the longest passes, it records where the holder is.
 */
final class HoldTimes {

  private HoldTimes() {}

  /** Call it once the call has all its keys. */
  static void apply(LockRequest request, LockedCall call) {
    long minHold = request.spec().minHoldMillis();
    if (minHold == 0 && request.maxHoldNanos() == 0) {
      return;
    }
    Clock clock = call.factory.runtime().clock();
    Supplier<Throwable> stuck = SingletonSupplier.of(() -> reportStuck(request, call));
    for (String name : request.keys()) {
      ReentrantHold key = call.holdOf(name);
      // The lease has the minimum hold of the request that acquired it, counted from then.
      if (minHold > 0 && !(call.requests.size() == 1 && call.acquiredHere(key))) {
        key.hold.keepFor(minHold);
      }
      if (request.maxHoldNanos() > 0) {
        Alarm limit = clock.after(request.maxHoldNanos(), () -> key.overstayed(stuck));
        // A transaction that keeps the key can hang too, but a caller's own key is not ours to cap.
        (call.acquiredHere(key) ? key.unused : call.finished).thenRun(limit::cancel);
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

  private static Throwable reportStuck(LockRequest request, LockedCall call) {
    String problem =
        "reached its maxHoldTime of " + NANOSECONDS.toMillis(request.maxHoldNanos()) + " ms";
    Throwable where = call.holder.whereStuck(problem);
    String warning = "Lock " + Text.quote(request.keys()) + " " + problem;
    call.factory.callbacks().execute(() -> CallReport.LOG.warn(warning, where));
    return where;
  }
}
