package dev.distlock.internal.aspect;

import static java.util.Objects.requireNonNull;

import dev.distlock.LockHandle;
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
final class LockedPublisher {

  /** Lets a publisher that has just committed deliver its result, before a loss cancels it. */
  private static final Duration GRACE_AFTER_COMMIT = Duration.ofMillis(250);

  private final Locker locker;
  private final Call call;
  private final CallStack.Body body;
  private final Steps steps;
  private final @Nullable ReactiveTransaction transaction;
  private final LockScope scope;
  private final AtomicBoolean judged = new AtomicBoolean();

  /** Returns a publisher that locks, and only then runs the body, at each subscription. */
  static Object of(Locker locker, Call call, boolean mono, CallStack.Body body) {
    Flux<Object> locked =
        Flux.deferContextual(
            context ->
                call.applies()
                    ? new LockedPublisher(locker, call, body, context).publisher()
                    : assemble(body));
    return mono ? locked.singleOrEmpty() : locked;
  }

  /** Covers a publisher returned as {@code Object} or {@code T}, whose work is still to come. */
  static Object ifPublisher(Locker locker, Call call, Object result) {
    boolean mono = result instanceof Mono && call.canReturn(Mono.class);
    boolean flux = result instanceof Flux && call.canReturn(Flux.class);
    return mono || flux ? of(locker, call, mono, () -> result) : result;
  }

  private LockedPublisher(Locker locker, Call call, CallStack.Body body, ContextView context) {
    this.locker = locker;
    this.call = call;
    this.body = body;
    steps = new Steps(locker.runtime.callbacks());
    transaction = ReactiveTransaction.of(context, locker, steps);
    scope =
        locker.newScope(
            call.declaration().name(),
            call.keys(),
            call.declaration().options(),
            // The context's scope is the inner one: the stack's was there before it subscribed.
            context.getOrDefault(locker, locker.stack.current()),
            transaction != null ? transaction.keys : locker.stack.transaction.keys(),
            context.getOrDefault(LockObserver.CONTEXT_KEY, null));
  }

  private Flux<Object> publisher() {
    // The scope exists before anything is asked for, so a cancel at any moment finds it.
    return steps
        .await(() -> locker.request(scope))
        .thenMany(Flux.defer(this::work))
        .onErrorResume(failure -> steps.await(scope::exit).thenMany(Flux.error(failure)))
        .concatWith(steps.await(scope::exit).thenMany(Flux.defer(this::completed)))
        .onErrorResume(this::failed)
        .doFinally(signal -> cancelledUnlessJudged());
  }

  private Flux<Object> completed() {
    Throwable verdict = judgeOnce() ? scope.verdict(null) : null;
    return verdict == null ? Flux.empty() : Flux.error(verdict);
  }

  private Flux<Object> failed(Throwable failure) {
    if (!judgeOnce()) {
      return Flux.error(failure);
    }
    if (scope.hasStarted()) {
      return Flux.error(requireNonNull(scope.verdict(failure)));
    }
    Locker.ended(scope, failure);
    return failure instanceof Refusal refusal
        ? assemble(() -> call.refused(refusal))
        : Flux.error(failure);
  }

  private void cancelledUnlessJudged() {
    if (judgeOnce()) {
      steps.await(scope::exit).subscribe(null, null, () -> Locker.ended(scope, null));
    }
  }

  private boolean judgeOnce() {
    return judged.compareAndSet(false, true);
  }

  private Flux<Object> work() {
    if (!scope.start()) {
      return Flux.never();
    }
    Flux<Object> work = Flux.<Object>from(this::subscribeToBody).contextWrite(this::withScope);
    return call.declaration().interruptOnLoss() ? stoppedByLoss(work) : work;
  }

  /** A cancel cannot stop code that is running on this thread, so the release waits for it. */
  private void subscribeToBody(Subscriber<? super Object> subscriber) {
    CompletableFuture<Boolean> returned = new CompletableFuture<>();
    try {
      (scope.pin(returned) ? assemble(() -> locker.stack.run(scope, body)) : Flux.never())
          .subscribe(subscriber);
    } catch (Error fatal) {
      // Reactor throws these past its subscribers, which would leave the lock held for good.
      subscriber.onError(fatal);
    } finally {
      returned.complete(true);
    }
  }

  private Context withScope(Context outer) {
    Context inner = outer.put(locker, scope).put(LockHandle.class, ScopeHandle.viewOf(scope));
    return ReactiveCommitGuard.watching(
        inner.putNonNull(LockObserver.CONTEXT_KEY, scope.watch.contextValue()), scope, steps);
  }

  /** The signal is a value, since {@code takeUntilOther} does not cancel its source on an error. */
  private Flux<Object> stoppedByLoss(Flux<Object> work) {
    Sinks.One<Duration> lost = Sinks.one();
    AtomicBoolean stopped = new AtomicBoolean();
    scope.losses.arm(
        () -> lost.tryEmitValue(scope.losses.hasCommitted() ? GRACE_AFTER_COMMIT : Duration.ZERO));
    return work.takeUntilOther(
            lost.asMono().flatMap(Mono::delay).doOnNext(due -> stopped.set(true)))
        .concatWith(Mono.defer(() -> stopped.get() ? cutShort() : Mono.empty()));
  }

  /**
   * The cancel may still be rolling back a {@code REQUIRES_NEW} inside the caller's transaction.
   */
  private Mono<Object> cutShort() {
    return (transaction == null ? Mono.empty() : transaction.resumed())
        .then(Mono.error(scope::cutShort));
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
