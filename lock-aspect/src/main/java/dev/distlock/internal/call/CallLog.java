package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells one call's story at DEBUG. While that level is off, calls have none of these. */
final class CallLog {

  static final Log LOG = LogFactory.getLog(CallLog.class);

  private final String method;
  private final List<String> keys;
  private volatile long since = System.nanoTime();

  private CallLog(String method, List<String> keys) {
    this.method = method;
    this.keys = keys;
  }

  /** Logs the start of the wait. Returns null if DEBUG is off. */
  static @Nullable CallLog begin(String method, List<String> keys, List<LockRequest> requests) {
    if (!LOG.isDebugEnabled()) {
      return null;
    }
    long wait = NANOSECONDS.toMillis(requests.stream().mapToLong(LockRequest::waitNanos).sum());
    write(keys, "is asked for by " + method + ", which waits up to " + wait + " ms");
    return new CallLog(method, keys);
  }

  static void conditionFalse(Declaration lock) {
    if (LOG.isDebugEnabled()) {
      LOG.debug("A lock is not taken by " + lock.name() + ", because its condition is false");
    }
  }

  void acquired(boolean reentered) {
    write(keys, (reentered ? "was re-entered" : "was acquired") + byAndAfter());
    since = System.nanoTime();
  }

  /** The failure is null after a cancel. */
  void notAcquired(LockRequest request, @Nullable Throwable failure) {
    String reason = failure == null ? "the call was cancelled" : failure.getMessage();
    if (failure instanceof Refusal refusal && refusal.isBusy()) {
      Declaration lock = request.declaration();
      reason =
          BusyMessage.heldBy(refusal) + (lock == null ? "" : ". The call " + lock.busyOutcome());
    }
    write(request.keys(), "was not acquired" + byAndAfter() + ": " + reason);
  }

  /** Comes when the key's last user leaves, which may be a transaction. */
  void released(String key) {
    write(List.of(key), "was released" + byAndAfter());
  }

  private String byAndAfter() {
    return " by " + method + " after " + NANOSECONDS.toMillis(System.nanoTime() - since) + " ms";
  }

  private static void write(List<String> keys, String what) {
    LOG.debug("Lock " + BusyMessage.quote(keys) + " " + what);
  }
}
