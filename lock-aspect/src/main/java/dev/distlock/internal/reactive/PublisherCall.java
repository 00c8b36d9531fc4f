package dev.distlock.internal.reactive;

import dev.distlock.LockHandle;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallHandle;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A locked publisher's call, as Reactor's context carries it from the subscriber into the body. The
 * context does for a publisher what the {@link CallStack} does for a thread.
 */
final class PublisherCall {

  private final CallFactory calls;
  private final LockedCall call;
  private final PublisherWork work;

  /** The subscriber's transaction, in which the call was opened. */
  private final @Nullable ReactiveTransaction callersTransaction;

  /** The call of the locked publisher around this one. */
  private final @Nullable PublisherCall outer;

  /** Opens a call, which holds nothing yet, for the subscriber that has this context. */
  PublisherCall(CallFactory calls, String method, List<LockRequest> requests, ContextView context) {
    this.calls = calls;
    outer = of(context);
    callersTransaction = ReactiveTransaction.of(context, calls);
    call =
        calls.create(
            Holder.ofMethod(method),
            requests,
            context.getOrDefault(calls.stack(), null),
            callersTransaction == null ? null : callersTransaction.keys(),
            context.getOrDefault(LockObserver.CONTEXT_KEY, null));
    work = new PublisherWork(call, calls.stack(), outer == null ? null : outer.work);
  }

  /** Returns the call of the innermost publisher that took a lock. */
  static @Nullable PublisherCall of(ContextView context) {
    return context.getOrDefault(PublisherCall.class, null);
  }

  /** Returns the call of the innermost annotated method; null if that method took no lock. */
  static @Nullable PublisherCall ofInnermostMethod(ContextView context) {
    return context.hasKey(LockHandle.class) ? of(context) : null;
  }

  /**
   * Returns the context of the body, given the subscriber's. The stack is a key too, so that a call
   * re-enters only those of its own node.
   */
  Context addTo(Context context) {
    return context
        .put(calls.stack(), call)
        .put(PublisherCall.class, this)
        .put(LockHandle.class, CallHandle.viewOf(call))
        .putNonNull(LockObserver.CONTEXT_KEY, call.observation());
  }

  /** Returns the context for an annotated method that takes no lock. */
  static Context withoutLock(Context context) {
    return context.delete(LockHandle.class);
  }

  /** Completes once the caller's transaction, if there is one, is not suspended. */
  CompletableFuture<?> callersTransactionResumed() {
    return callersTransaction == null ? Hold.DONE : callersTransaction.resumed();
  }

  /** Returns whether these are the callbacks of the transaction in which the call was opened. */
  boolean wasOpenedIn(Set<TransactionSynchronization> transaction) {
    return callersTransaction != null && transaction.contains(callersTransaction);
  }

  CallFactory calls() {
    return calls;
  }

  LockedCall call() {
    return call;
  }

  PublisherWork work() {
    return work;
  }

  @Nullable PublisherCall outer() {
    return outer;
  }
}
