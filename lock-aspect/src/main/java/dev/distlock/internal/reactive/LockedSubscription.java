package dev.distlock.internal.reactive;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Refusal;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * Takes one call from acquisition to verdict, standing between its body and its subscriber. What a
 * request sets off is the call's work. What a signal sets off is the subscriber's, and must not
 * keep the lock.
 */
final class LockedSubscription extends Operators.DeferredSubscription
    implements CoreSubscriber<Object> {

  /** Lets a publisher that has just committed deliver its result, before a loss cancels it. */
  private static final Duration GRACE_AFTER_COMMIT = Duration.ofMillis(250);

  /** How long the last signal waits for work that has not left its thread. The keys wait on. */
  private static final long STRAGGLER_MILLIS = 250;

  private final CoreSubscriber<? super Object> subscriber;
  private final Invocation invocation;
  private final PublisherWork work;
  private final LockedCall call;

  /** The call's own end and a cancel race to report its outcome. */
  private final AtomicBoolean judged = new AtomicBoolean();

  /**
   * Passes on at most one cancel, and none after the end. {@link #set} holds a cancel back until
   * the first request has returned, and a body can do all its work within that request.
   */
  private final BaseSubscriber<Object> source =
      new BaseSubscriber<>() {
        @Override
        protected void hookOnSubscribe(Subscription subscription) {}
      };

  private volatile boolean stoppedByLoss;

  LockedSubscription(Subscriber<Object> subscriber, PublisherWork work, Invocation invocation) {
    this.subscriber = Operators.toCoreSubscriber(subscriber);
    this.invocation = invocation;
    this.work = work;
    call = work.call;
  }

  /** The call exists before anything is asked for, so a cancel at any moment finds it. */
  void lockAndRun(CallStack.Body body) {
    subscriber.onSubscribe(this);
    after(() -> call.acquisition.begin(false), () -> run(body), this::onError);
  }

  private void run(CallStack.Body body) {
    if (call.start()) {
      ReactorHooks.restoreIfReset();
      CallStack.Body onStack = () -> work.calls.stack().run(call, body);
      Publisher<Object> method = inner -> LockedPublisher.assemble(onStack).subscribe(inner);
      Flux<Object> underLock = Flux.from(work.subscribing(method)).contextWrite(work::addTo);
      (call.stopsOnLoss() ? underLock.takeUntilOther(loss()) : underLock).subscribe(this);
    }
  }

  /** The signal is a value, since {@code takeUntilOther} does not cancel its source on an error. */
  private Mono<?> loss() {
    Sinks.One<Duration> lost = Sinks.one();
    call.losses.arm(
        () -> lost.tryEmitValue(call.losses.hasCommitted() ? GRACE_AFTER_COMMIT : Duration.ZERO));
    return lost.asMono().flatMap(Mono::delay).doOnNext(due -> stoppedByLoss = true);
  }

  /** What {@code next} throws is a failure too, or the subscriber would wait for good. */
  private void after(
      Supplier<CompletableFuture<?>> step, Runnable next, Consumer<Throwable> failed) {
    ReactorBridge.await(work.calls, step)
        .doOnSuccess(done -> next.run())
        .subscribe(null, failed, null, currentContext());
  }

  @Override
  public Context currentContext() {
    return subscriber.currentContext();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    source.onSubscribe(subscription);
    set(source);
  }

  @Override
  public void request(long items) {
    work.run(() -> super.request(items));
  }

  @Override
  public void cancel() {
    super.cancel();
    source.cancel();
    if (!judged.getAndSet(true)) {
      after(() -> call.release(null), () -> call.verdict(null), this::signal);
      work.calls.cancelled().add(call, work::letGoHere);
    }
  }

  @Override
  public void onNext(Object item) {
    work.runOutside(() -> subscriber.onNext(item));
  }

  @Override
  public void onError(Throwable failure) {
    // Nobody is left to tell after a cancel, and Reactor would log even a refusal as an error.
    if (!isCancelled()) {
      after(() -> release(failure), () -> end(failure), this::signal);
    }
  }

  @Override
  public void onComplete() {
    if (stoppedByLoss) {
      // The cancel may still be rolling back a REQUIRES_NEW inside the caller's transaction.
      CompletableFuture<?> resumed =
          work.transaction == null ? Hold.DONE : work.transaction.resumed();
      after(() -> resumed, () -> onError(call.cutShort()), this::onError);
    } else {
      after(() -> release(null), () -> end(null), this::signal);
    }
  }

  /** A timeout inside the method must reach the subscriber, though the work that it cut runs on. */
  private CompletableFuture<?> release(@Nullable Throwable failure) {
    CompletableFuture<?> released = call.release(failure);
    return work.idle()
        .thenApply(idle -> true)
        .completeOnTimeout(false, STRAGGLER_MILLIS, MILLISECONDS)
        .thenCompose(idle -> CompletableFuture.allOf(idle ? released : Hold.DONE));
  }

  /** A fallback ends here too, after the call has been judged. */
  private void end(@Nullable Throwable failure) {
    Throwable verdict = judged.getAndSet(true) ? failure : call.verdict(failure);
    if (verdict instanceof Refusal busy && !isCancelled()) {
      LockedPublisher.unlocked(work.calls, () -> invocation.refused(call, busy)).subscribe(this);
    } else {
      signal(verdict);
    }
  }

  private void signal(@Nullable Throwable failure) {
    if (!isCancelled()) {
      source.onComplete();
      terminate();
      work.runOutside(failure == null ? subscriber::onComplete : () -> subscriber.onError(failure));
    }
  }
}
