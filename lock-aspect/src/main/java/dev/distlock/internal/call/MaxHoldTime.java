package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.function.SingletonSupplier;

/** Takes the lock from a holder that has reached its {@code maxHoldTime}, and says where it is. */
final class MaxHoldTime {

  private static final Log LOG = LogFactory.getLog(MaxHoldTime.class);

  private MaxHoldTime() {}

  /** Call it once the call has all its keys. */
  static void begin(LockRequest request, LockedCall call, CallFactory factory) {
    if (request.maxHoldNanos() == 0) {
      return;
    }
    Supplier<Throwable> stuck =
        SingletonSupplier.of(() -> reportStuck(request, call.holder(), factory.callbacks()));
    for (String name : request.keys()) {
      KeyInUse key = call.held(name);
      Alarm limit = factory.clock().after(request.maxHoldNanos(), () -> key.heldTooLong(stuck));
      // A transaction that keeps a key which this call took can hang too, so the limit stays for
      // it.
      // A key that was only re-entered is the outer call's again once this one has finished.
      (key.wasTakenBy(call) ? key.unused() : call.finished()).thenRun(limit::cancel);
    }
  }

  /** Runs on the timer's thread, which must not wait for a log appender. */
  private static Throwable reportStuck(LockRequest request, Holder holder, Executor callbacks) {
    String problem =
        "reached its maxHoldTime of " + NANOSECONDS.toMillis(request.maxHoldNanos()) + " ms";
    Throwable where = holder.whereStuck(problem);
    String warning = "Lock " + Text.quote(request.keys()) + " " + problem;
    callbacks.execute(() -> LOG.warn(warning, where));
    return where;
  }
}
