package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.store.Clock.Alarm;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One request's {@code maxHoldTime}. When it passes, this records where the holder is stuck. */
final class HoldLimit {

  private final LockRequest request;
  private final Holder holder;
  private final Executor callbacks;

  /** Only the timer thread uses it. */
  private @Nullable Throwable stuck;

  HoldLimit(LockRequest request, Holder holder, Executor callbacks) {
    this.request = request;
    this.holder = holder;
    this.callbacks = callbacks;
  }

  /** Loses the key unless the future completes in time. */
  void impose(ReentrantHold key, CompletableFuture<?> lifted) {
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
          () ->
              CallLog.LOG.warn("Lock " + BusyMessage.quote(request.keys()) + " " + problem, where));
    }
    key.stuck = stuck;
  }
}
