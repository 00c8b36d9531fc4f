package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.LockInterruptedException;
import dev.distlock.internal.Text;
import dev.distlock.internal.call.LockObserver.LockFailure;
import dev.distlock.internal.call.Phase.Outcome;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import io.micrometer.observation.Observation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the observer, and the DEBUG log, how one call's wait and hold went. */
final class CallReport {

  private static final Log LOG = LogFactory.getLog(CallReport.class);

  private final LockedCall call;
  private final String method;
  private final LockObserver observer;
  private final @Nullable Observation parent;
  private final Observation waiting;

  /** A future, because a cancel on another thread can end the hold before its start is reported. */
  private final CompletableFuture<Observation> holding = new CompletableFuture<>();

  private final boolean debug = LOG.isDebugEnabled();

  /** When the present phase began. Kept only for the DEBUG log. */
  private volatile long since = debug ? System.nanoTime() : 0;

  /** Reports that the wait has begun. */
  CallReport(LockedCall call, LockObserver observer, @Nullable Object parentInContext) {
    this.call = call;
    this.observer = observer;
    method = call.holder().method();
    parent = observer.parent(parentInContext);
    waiting = observer.start(Phase.WAIT, method, parent);
    if (debug) {
      long nanos = call.requests().stream().mapToLong(LockRequest::waitNanos).sum();
      String limit = ", which waits up to " + NANOSECONDS.toMillis(nanos) + " ms";
      write(call.keys(), "is asked for by " + method + limit);
    }
  }

  void acquired() {
    observer.stop(waiting, Outcome.ACQUIRED, null);
    holding.complete(observer.start(Phase.HOLD, method, parent));
    if (debug) {
      List<KeyInUse> own = call.held().stream().filter(key -> key.wasTakenBy(call)).toList();
      write(call.keys(), (own.isEmpty() ? "was re-entered" : "was acquired") + byAndAfter());
      since = System.nanoTime();
      for (KeyInUse key : own) {
        key.unused().thenRun(() -> write(List.of(key.key()), "was released" + byAndAfter()));
      }
    }
  }

  /** The failure is null after a cancel. */
  void notAcquired(LockRequest request, @Nullable Throwable failure) {
    if (debug) {
      write(request.keys(), "was not acquired" + byAndAfter() + ": " + reason(request, failure));
    }
    Outcome outcome = outcomeOfWait(failure);
    boolean isError = outcome == Outcome.UNAVAILABLE;
    observer.stop(waiting, outcome, isError ? new LockFailure("The lock was unavailable") : null);
  }

  private static Outcome outcomeOfWait(@Nullable Throwable failure) {
    if (failure == null) {
      return Outcome.CANCELLED;
    }
    if (failure instanceof Refusal refusal) {
      return refusal.isBusy() ? Outcome.BUSY : Outcome.UNAVAILABLE;
    }
    return failure instanceof LockInterruptedException ? Outcome.INTERRUPTED : Outcome.REFUSED;
  }

  private static String reason(LockRequest request, @Nullable Throwable failure) {
    if (failure instanceof Refusal refusal && refusal.isBusy()) {
      Declaration lock = request.declaration();
      String consequence = lock == null ? "" : ". The call " + lock.busyOutcome();
      return "it is held by " + refusal.holder() + consequence;
    }
    return failure == null ? "the call was cancelled" : String.valueOf(failure.getMessage());
  }

  /** Null if the hold is not observed, so that the body stays under the caller's observation. */
  @Nullable Observation ofTheBody() {
    Observation held = holding.getNow(Observation.NOOP);
    return held.isNoop() ? null : held;
  }

  @Nullable Object observe(CallStack.Body body) throws Throwable {
    Observation held = ofTheBody();
    return held == null ? body.run() : observer.inScope(held, body);
  }

  /** For a call that had started. */
  void ended(boolean lost, @Nullable Throwable failure) {
    Outcome outcome = lost ? Outcome.LOST : failure == null ? Outcome.COMPLETED : Outcome.FAILED;
    Throwable error = lost ? new LockFailure("The lock was lost") : failure;
    holding.thenAccept(held -> observer.stop(held, outcome, error));
  }

  private String byAndAfter() {
    long millis = NANOSECONDS.toMillis(System.nanoTime() - since);
    return " by " + method + " after " + millis + " ms";
  }

  private static void write(List<String> keys, String what) {
    LOG.debug("Lock " + Text.quote(keys) + " " + what);
  }
}
