package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.LockBusyException;
import dev.distlock.internal.Text;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.store.Detail;
import java.util.List;
import java.util.Set;
import org.aspectj.lang.ProceedingJoinPoint;
import org.jspecify.annotations.Nullable;

/** A call was refused because someone else has a key. A skip or a fallback may answer that. */
public final class BusyKey implements Admission, Verdict {

  private final Refusal refusal;
  private final LockRequest request;
  private final List<LockRequest> earlier;
  private final Caller caller;

  /**
   * Describes the refusal of one request.
   *
   * @param earlier the same call's requests that had been granted
   */
  BusyKey(Refusal refusal, LockRequest request, List<LockRequest> earlier, Caller caller) {
    this.refusal = refusal;
    this.request = request;
    this.earlier = earlier;
    this.caller = caller;
  }

  /** Does what the refused annotation says: returns a skip's or a fallback's result, or throws. */
  public @Nullable Object answer(Invocation invocation) throws Throwable {
    ProceedingJoinPoint call = invocation.joinPoint();
    return requireNonNull(request.declaration())
        .whenBusy(call.getTarget(), call.getThis(), call.getArgs(), this::toException);
  }

  /**
   * Call this on the caller's thread. Applications show the message to their clients, so the holder
   * and the caller's other keys are only in the stack trace.
   */
  public LockBusyException toException() {
    Set<String> kept = caller.keptKeys();
    kept.addAll(LockRequest.union(earlier, LockRequest::keys));
    kept.remove(refusal.key());

    var busy = new LockBusyException(refusal.key(), advice(!kept.isEmpty()), refusal.holder());
    String others = kept.isEmpty() ? "" : ". The caller keeps " + Text.quote(kept);
    busy.addSuppressed(new Detail("It is held by " + busy.holder() + others));
    return busy;
  }

  private String advice(boolean keepsOtherKeys) {
    if (refusal.isHeldOn(Thread.currentThread())) {
      return "the caller's own thread holds it. A longer waitTime cannot help a caller that waits for"
          + " itself: it does not re-enter a handle or a suspended transaction's key, and a"
          + " handle re-enters nothing";
    }
    if (keepsOtherKeys) {
      return "someone else holds it, and the caller or its transaction already keeps other keys. If"
          + " the holder is waiting for those, they are deadlocked and a longer waitTime cannot"
          + " help: take the keys in one order everywhere, or in one key expression";
    }
    String advice = "someone else holds it. Try again later, or allow a longer waitTime";
    if (refusal.isHeldOnThisNode()) {
      return advice
          + ". If the holder has started this task and waits for it, that cannot help: work on"
          + " another thread does not re-enter a lock, so take none in the subtask";
    }
    return advice;
  }
}
