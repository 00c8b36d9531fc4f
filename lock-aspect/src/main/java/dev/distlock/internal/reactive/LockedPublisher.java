package dev.distlock.internal.reactive;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.LockHandle;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallHandle;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.Transactions;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription to a locked publisher. Loaded only where Reactor is present. */
public final class LockedPublisher {

  /** Lets a publisher that has just committed deliver its result, before a loss cancels it. */
  private static final Duration GRACE_AFTER_COMMIT = Duration.ofMillis(250);

  /** How long the last signal waits for work that has not left its thread. The keys wait on. */
  private static final long STRAGGLER_MILLIS = 250;

  private final CallFactory calls;
  private final Invocation invocation;
  private final CallStack.Body body;
  private final ReactorBridge bridge;
  private final @Nullable ReactiveTransaction transaction;
  private final LockedCall call;
  private final PublisherWork onThreads;
  private final AtomicBoolean judged = new AtomicBoolean();

  /**
   * Returns a publisher that locks, and only then runs the body, at each subscription. Its keys are
   * worked out now, as they may read the caller's thread. But Spring calls a scheduled method only
   * once, and subscribes at each tick.
   */
  public static Object of(
      CallFactory calls, Invocation invocation, boolean mono, CallStack.Body body) {
    Flux<Object> locked =
        invocation.declaration().isScheduled()
            ? Flux.defer(() -> withKeys(calls, invocation, body))
            : withKeys(calls, invocation, body);
    return mono ? locked.singleOrEmpty() : locked;
  }

  private static Flux<Object> withKeys(
      CallFactory calls, Invocation invocation, CallStack.Body body) {
    List<LockRequest> requests;
    try {
      requests = calls.requests(invocation);
    } catch (RuntimeException badKey) {
      return Flux.error(badKey);
    }
    return Flux.deferContextual(
        context ->
            requests.isEmpty()
                ? unlocked(calls, body)
                : new LockedPublisher(calls, invocation, requests, body, context).publisher());
  }

  /** The lock in the context is an outer method's, and must not pass for this one's. */
  private static Flux<Object> unlocked(CallFactory calls, CallStack.Body body) {
    return assemble(() -> calls.stack().runUnlocked(body))
        .contextWrite(context -> context.delete(LockHandle.class));
  }

  /** Returns what a locked method made, telling its call when and how that ends. */
  public static Object watched(Object publisher) {
    Flux<Object> watched =
        Flux.deferContextual(
            context -> {
              Flux<Object> body = Flux.from((Publisher<?>) publisher);
              if (!context.hasKey(LockHandle.class)) {
                return body;
              }
              LockedCall call = context.get(PublisherWork.class).call;
              call.losses.bodyBegan();
              return body.doOnError(call::bodyEnded).doOnComplete(() -> call.bodyEnded(null));
            });
    return publisher instanceof Mono ? watched.singleOrEmpty() : watched;
  }

  private LockedPublisher(
      CallFactory calls,
      Invocation invocation,
      List<LockRequest> requests,
      CallStack.Body body,
      ContextView context) {
    this.calls = calls;
    this.invocation = invocation;
    this.body = body;
    bridge = new ReactorBridge(calls.callbacks());
    transaction = ReactiveTransaction.of(context, calls, bridge);
    call =
        calls.create(
            invocation.declaration().name(),
            requests,
            // The context's call is the inner one: the stack's was there before it subscribed.
            context.getOrDefault(calls, calls.stack().current()),
            transaction != null
                ? new Transactions(List.of(transaction.keys), List.of())
                : calls.threadTransactions(),
            context.getOrDefault(LockObserver.CONTEXT_KEY, null));
    onThreads =
        new PublisherWork(call, context.getOrDefault(PublisherWork.class, null), calls.stack());
  }

  private Flux<Object> publisher() {
    // The call exists before anything is asked for, so a cancel at any moment finds it.
    return bridge
        .await(() -> call.acquire(false))
        .thenMany(Flux.defer(this::work))
        .doOnError(failure -> call.failed())
        .onErrorResume(failure -> bridge.await(this::release).thenMany(Flux.error(failure)))
        .concatWith(bridge.await(this::release).thenMany(Flux.defer(this::completed)))
        .onErrorResume(this::failed)
        .doFinally(signal -> cancelledUnlessJudged())
        .transform(Operators.lift((source, subscriber) -> new WorkBoundary(subscriber, onThreads)));
  }

  /** A timeout inside the method must reach the subscriber, though the work that it cut runs on. */
  private CompletableFuture<?> release() {
    CompletableFuture<?> released = call.release();
    return onThreads
        .idle()
        .thenApply(idle -> true)
        .completeOnTimeout(false, STRAGGLER_MILLIS, MILLISECONDS)
        .thenCompose(idle -> CompletableFuture.allOf(idle ? released : Hold.DONE));
  }

  private Flux<Object> completed() {
    Throwable verdict = judgeOnce() ? call.verdict(null) : null;
    return verdict == null ? Flux.empty() : Flux.error(verdict);
  }

  private Flux<Object> failed(Throwable failure) {
    if (!judgeOnce()) {
      return Flux.error(failure instanceof Refusal refusal ? call.explain(refusal) : failure);
    }
    if (call.hasStarted()) {
      return Flux.error(requireNonNull(call.verdict(failure)));
    }
    call.endedEarly(failure);
    return failure instanceof Refusal refusal
        ? unlocked(calls, () -> invocation.refused(call, refusal))
        : Flux.error(failure);
  }

  private void cancelledUnlessJudged() {
    if (judgeOnce()) {
      bridge.await(call::release).subscribe(null, null, () -> call.endedEarly(null));
      calls.cancelled().add(call, onThreads::letGoHere);
    }
  }

  private boolean judgeOnce() {
    return judged.compareAndSet(false, true);
  }

  private Flux<Object> work() {
    if (!call.start()) {
      return Flux.never();
    }
    Flux<Object> work = Flux.<Object>from(this::subscribeToBody).contextWrite(this::withCall);
    return call.stopsOnLoss() ? stoppedByLoss(work) : work;
  }

  private void subscribeToBody(Subscriber<? super Object> subscriber) {
    try {
      if (!onThreads.tryRun(
          () -> assemble(() -> calls.stack().run(call, body)).subscribe(subscriber))) {
        Flux.never().subscribe(subscriber);
      }
    } catch (Error fatal) {
      // Reactor throws these past its subscribers, which would leave the lock held for good.
      subscriber.onError(fatal);
    }
  }

  private Context withCall(Context outer) {
    Context inner =
        outer
            .put(calls, call)
            .put(PublisherWork.class, onThreads)
            .put(ReactorBridge.class, bridge)
            .put(LockHandle.class, CallHandle.viewOf(call));
    return ReactiveCommitGuard.watching(
        inner.putNonNull(LockObserver.CONTEXT_KEY, call.watch.contextValue()), call, bridge);
  }

  /** The signal is a value, since {@code takeUntilOther} does not cancel its source on an error. */
  private Flux<Object> stoppedByLoss(Flux<Object> work) {
    Sinks.One<Duration> lost = Sinks.one();
    AtomicBoolean stopped = new AtomicBoolean();
    call.losses.arm(
        () -> lost.tryEmitValue(call.losses.hasCommitted() ? GRACE_AFTER_COMMIT : Duration.ZERO));
    return work.takeUntilOther(
            lost.asMono().flatMap(Mono::delay).doOnNext(due -> stopped.set(true)))
        .concatWith(Mono.defer(() -> stopped.get() ? cutShort() : Mono.empty()));
  }

  /**
   * The cancel may still be rolling back a {@code REQUIRES_NEW} inside the caller's transaction.
   */
  private Mono<Object> cutShort() {
    return (transaction == null ? Mono.empty() : transaction.resumed())
        .then(Mono.error(call::cutShort));
  }

  private static Flux<Object> assemble(CallStack.Body body) {
    try {
      Object result = body.run();
      if (result instanceof Publisher<?> publisher) {
        return Flux.from(publisher);
      }
      return result == null ? Flux.empty() : Coroutines.publisherOf(result);
    } catch (Throwable thrown) {
      return Flux.error(thrown);
    }
  }
}
