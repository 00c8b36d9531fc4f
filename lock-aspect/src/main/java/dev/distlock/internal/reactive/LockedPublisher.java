package dev.distlock.internal.reactive;

import static java.util.Objects.requireNonNull;

import dev.distlock.LockHandle;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallHandle;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.engine.Refusal;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription to a locked publisher. Loaded only where Reactor is present. */
public final class LockedPublisher {

  /** Lets a publisher that has just committed deliver its result, before a loss cancels it. */
  private static final Duration GRACE_AFTER_COMMIT = Duration.ofMillis(250);

  private final CallFactory calls;
  private final Invocation invocation;
  private final CallStack.Body body;
  private final ReactorBridge bridge;
  private final @Nullable ReactiveTransaction transaction;
  private final LockedCall call;
  private final AtomicBoolean judged = new AtomicBoolean();

  /** Returns a publisher that locks, and only then runs the body, at each subscription. */
  public static Object of(
      CallFactory calls, Invocation invocation, boolean mono, CallStack.Body body) {
    Flux<Object> locked =
        Flux.deferContextual(
            context ->
                invocation.applies()
                    ? new LockedPublisher(calls, invocation, body, context).publisher()
                    : assemble(body));
    return mono ? locked.singleOrEmpty() : locked;
  }

  /** Covers a publisher returned as {@code Object} or {@code T}, whose work is still to come. */
  public static Object ifPublisher(CallFactory calls, Invocation invocation, Object result) {
    boolean mono = result instanceof Mono && invocation.canReturn(Mono.class);
    boolean flux = result instanceof Flux && invocation.canReturn(Flux.class);
    return mono || flux ? of(calls, invocation, mono, () -> result) : result;
  }

  private LockedPublisher(
      CallFactory calls, Invocation invocation, CallStack.Body body, ContextView context) {
    this.calls = calls;
    this.invocation = invocation;
    this.body = body;
    bridge = new ReactorBridge(calls.callbacks());
    transaction = ReactiveTransaction.of(context, calls, bridge);
    call =
        calls.create(
            invocation.declaration().name(),
            invocation.keys(),
            invocation.declaration().options(),
            // The context's call is the inner one: the stack's was there before it subscribed.
            context.getOrDefault(calls, calls.stack().current()),
            transaction != null ? transaction.keys : calls.threadTransaction(),
            context.getOrDefault(LockObserver.CONTEXT_KEY, null));
  }

  private Flux<Object> publisher() {
    // The call exists before anything is asked for, so a cancel at any moment finds it.
    return bridge
        .await(call::acquire)
        .thenMany(Flux.defer(this::work))
        .onErrorResume(failure -> bridge.await(call::release).thenMany(Flux.error(failure)))
        .concatWith(bridge.await(call::release).thenMany(Flux.defer(this::completed)))
        .onErrorResume(this::failed)
        .doFinally(signal -> cancelledUnlessJudged());
  }

  private Flux<Object> completed() {
    Throwable verdict = judgeOnce() ? call.verdict(null) : null;
    return verdict == null ? Flux.empty() : Flux.error(verdict);
  }

  private Flux<Object> failed(Throwable failure) {
    if (!judgeOnce()) {
      return Flux.error(failure);
    }
    if (call.hasStarted()) {
      return Flux.error(requireNonNull(call.verdict(failure)));
    }
    call.endedEarly(failure);
    return failure instanceof Refusal refusal
        ? assemble(() -> invocation.refused(refusal))
        : Flux.error(failure);
  }

  private void cancelledUnlessJudged() {
    if (judgeOnce()) {
      bridge.await(call::release).subscribe(null, null, () -> call.endedEarly(null));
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
    return invocation.declaration().interruptOnLoss() ? stoppedByLoss(work) : work;
  }

  /** A cancel cannot stop code that is running on this thread, so the release waits for it. */
  private void subscribeToBody(Subscriber<? super Object> subscriber) {
    CompletableFuture<Boolean> returned = new CompletableFuture<>();
    try {
      (call.pin(returned) ? assemble(() -> calls.stack().run(call, body)) : Flux.never())
          .subscribe(subscriber);
    } catch (Error fatal) {
      // Reactor throws these past its subscribers, which would leave the lock held for good.
      subscriber.onError(fatal);
    } finally {
      returned.complete(true);
    }
  }

  private Context withCall(Context outer) {
    Context inner = outer.put(calls, call).put(LockHandle.class, CallHandle.viewOf(call));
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
      Object publisher = body.run();
      return publisher == null ? Flux.empty() : Flux.from((Publisher<?>) publisher);
    } catch (Throwable thrown) {
      return Flux.error(thrown);
    }
  }
}
