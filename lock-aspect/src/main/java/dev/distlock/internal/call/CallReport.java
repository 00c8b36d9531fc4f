package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.LockInterruptedException;
import dev.distlock.internal.Text;
import dev.distlock.internal.call.LockObserver.Outcome;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the observer, and the DEBUG log, how one call's wait went. */
final class CallReport {

  static final Log LOG = LogFactory.getLog(CallReport.class);

  private final LockedCall call;
  private final boolean debug = LOG.isDebugEnabled();
  private volatile long since = debug ? System.nanoTime() : 0;

  CallReport(LockedCall call, List<LockRequest> requests) {
    this.call = call;
    if (debug) {
      long wait = NANOSECONDS.toMillis(requests.stream().mapToLong(LockRequest::waitNanos).sum());
      write(
          call.keys,
          "is asked for by " + call.holder.method + ", which waits up to " + wait + " ms");
    }
  }

  static void conditionFalse(Declaration lock) {
    if (LOG.isDebugEnabled()) {
      LOG.debug("A lock is not taken by " + lock.name() + ", because its condition is false");
    }
  }

  void acquired() {
    call.watch.waitEnded(Outcome.ACQUIRED);
    if (debug) {
      List<ReentrantHold> own = call.held().stream().filter(call::acquiredHere).toList();
      write(call.keys, (own.isEmpty() ? "was re-entered" : "was acquired") + byAndAfter());
      since = System.nanoTime();
      own.forEach(
          key ->
              key.unused.thenRun(
                  () -> write(List.of(key.hold.key()), "was released" + byAndAfter())));
    }
  }

  /** The failure is null after a cancel. */
  void notAcquired(LockRequest request, @Nullable Throwable failure) {
    Outcome outcome = outcomeOf(failure);
    if (debug) {
      String reason = failure == null ? "the call was cancelled" : failure.getMessage();
      if (failure instanceof Refusal refusal && refusal.isBusy()) {
        Declaration lock = request.declaration();
        reason =
            "it is held by "
                + refusal.holder()
                + (lock == null ? "" : ". The call " + lock.busyOutcome());
      }
      write(request.keys(), "was not acquired" + byAndAfter() + ": " + reason);
    }
    call.watch.waitEnded(outcome);
  }

  private static Outcome outcomeOf(@Nullable Throwable failure) {
    if (failure instanceof Refusal refusal) {
      return refusal.isBusy() ? Outcome.BUSY : Outcome.UNAVAILABLE;
    }
    if (failure instanceof LockInterruptedException) {
      return Outcome.INTERRUPTED;
    }
    return failure == null ? Outcome.CANCELLED : Outcome.REFUSED;
  }

  private String byAndAfter() {
    long millis = NANOSECONDS.toMillis(System.nanoTime() - since);
    return " by " + call.holder.method + " after " + millis + " ms";
  }

  private static void write(List<String> keys, String what) {
    LOG.debug("Lock " + Text.quote(keys) + " " + what);
  }
}
