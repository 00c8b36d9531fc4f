package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.LockInterruptedException;
import dev.distlock.internal.Text;
import dev.distlock.internal.call.LockObserver.LockFailure;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import io.micrometer.observation.Observation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells the observer, and the DEBUG log, how one call's wait and hold went. */
public final class CallReport {

  static final Log LOG = LogFactory.getLog(CallReport.class);

  private final LockedCall call;
  private final LockObserver observer;
  private final @Nullable Observation parent;
  private final Observation wait;

  /** A future, because a cancel on another thread can end the hold before its start is reported. */
  private final CompletableFuture<Observation> hold = new CompletableFuture<>();

  private final boolean debug = LOG.isDebugEnabled();
  private volatile long since = debug ? System.nanoTime() : 0;

  CallReport(LockedCall call, LockObserver observer, @Nullable Object parentInContext) {
    this.call = call;
    this.observer = observer;
    parent = observer.parent(parentInContext);
    wait = observer.start("wait", call.holder.method(), parent);
    if (debug) {
      long nanos = call.requests.stream().mapToLong(LockRequest::waitNanos).sum();
      String limit = ", which waits up to " + NANOSECONDS.toMillis(nanos) + " ms";
      write(call.keys, "is asked for by " + call.holder.method() + limit);
    }
  }

  void acquired() {
    observer.stop(wait, "acquired", null);
    hold.complete(observer.start("hold", call.holder.method(), parent));
    if (debug) {
      List<ReentrantHold> own = call.held.stream().filter(call::acquiredHere).toList();
      write(call.keys, (own.isEmpty() ? "was re-entered" : "was acquired") + byAndAfter());
      since = System.nanoTime();
      for (ReentrantHold key : own) {
        key.unused.thenRun(() -> write(List.of(key.hold.key()), "was released" + byAndAfter()));
      }
    }
  }

  /** The failure is null after a cancel. */
  void notAcquired(LockRequest request, @Nullable Throwable failure) {
    if (debug) {
      String reason = failure == null ? "the call was cancelled" : failure.getMessage();
      if (failure instanceof Refusal refusal && refusal.isBusy()) {
        Declaration lock = request.declaration();
        String sequel = lock == null ? "" : ". The call " + lock.busyOutcome();
        reason = "it is held by " + refusal.holder() + sequel;
      }
      write(request.keys(), "was not acquired" + byAndAfter() + ": " + reason);
    }
    if (failure instanceof Refusal refusal && refusal.isBusy()) {
      observer.stop(wait, "busy", null);
    } else if (failure instanceof Refusal) {
      observer.stop(wait, "unavailable", new LockFailure("The lock was unavailable"));
    } else if (failure instanceof LockInterruptedException) {
      observer.stop(wait, "interrupted", null);
    } else {
      observer.stop(wait, failure == null ? "cancelled" : "refused", null);
    }
  }

  /**
   * Returns the observation that the body runs under. It is null if the hold is not observed, so
   * that the body stays under the caller's.
   */
  public @Nullable Observation contextValue() {
    Observation held = hold.getNow(Observation.NOOP);
    return held.isNoop() ? null : held;
  }

  void holdEnded(boolean lost, @Nullable Throwable failure) {
    String outcome = lost ? "lost" : failure == null ? "completed" : "failed";
    Throwable error = lost ? new LockFailure("The lock was lost") : failure;
    hold.thenAccept(held -> observer.stop(held, outcome, error));
  }

  private String byAndAfter() {
    long millis = NANOSECONDS.toMillis(System.nanoTime() - since);
    return " by " + call.holder.method() + " after " + millis + " ms";
  }

  private static void write(List<String> keys, String what) {
    LOG.debug("Lock " + Text.quote(keys) + " " + what);
  }
}
