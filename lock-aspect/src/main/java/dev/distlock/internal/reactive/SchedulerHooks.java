package dev.distlock.internal.reactive;

import dev.distlock.internal.call.PublisherWork;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Follows a locked publisher's work onto Reactor's schedulers. Other work passes unchanged.
 *
 * <p>A task belongs to the work that schedules it. But after the reply of a database or an HTTP
 * client, it is that client's thread that schedules. Only the subscriber's context then tells whose
 * work it is, so {@code subscribeOn} and {@code publishOn} are made to look there.
 */
public final class SchedulerHooks {

  private static final Function<? super Publisher<Object>, ? extends Publisher<Object>> SIGNALS =
      Operators.<Object, Object>lift(
          (operator, subscriber) -> {
            PublisherWork work = workOf(subscriber);
            return work == null ? subscriber : new Signals(subscriber, work);
          });

  private SchedulerHooks() {}

  /** Reaches only the publishers that are assembled from now on. Safe to repeat. */
  public static void install() {
    Schedulers.onScheduleHook(SchedulerHooks.class.getName(), PublisherWork::adopt);
    Hooks.onEachOperator(SchedulerHooks.class.getName(), SchedulerHooks::follow);
  }

  private static Publisher<Object> follow(Publisher<Object> operator) {
    // Reactor's operator classes are not public.
    return switch (operator.getClass().getSimpleName()) {
      case "MonoPublishOn", "FluxPublishOn", "ParallelRunOn" -> SIGNALS.apply(operator);
      case "MonoSubscribeOn", "MonoSubscribeOnCallable", "MonoSubscribeOnValue" ->
          new MonoOperator<Object, Object>((Mono<Object>) operator) {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
              subscribeAsWork(source, subscriber);
            }
          };
      case "FluxSubscribeOn", "FluxSubscribeOnCallable", "FluxSubscribeOnValue" ->
          new FluxOperator<Object, Object>((Flux<Object>) operator) {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
              subscribeAsWork(source, subscriber);
            }
          };
      // Spring looks a transaction up through this operator, which another hook may have lifted.
      case "MonoDeferContextual", "MonoLift", "MonoLiftFuseable" ->
          new MonoOperator<Object, Object>((Mono<Object>) operator) {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
              ReactiveCommitGuard.guardIn(subscriber.currentContext());
              source.subscribe(subscriber);
            }
          };
      default -> operator;
    };
  }

  private static void subscribeAsWork(CorePublisher<?> source, CoreSubscriber<Object> subscriber) {
    PublisherWork work = workOf(subscriber);
    if (work == null) {
      source.subscribe(subscriber);
    } else {
      PublisherWork.run(work, () -> source.subscribe(subscriber));
    }
  }

  private static @Nullable PublisherWork workOf(CoreSubscriber<?> subscriber) {
    return subscriber.currentContext().getOrDefault(PublisherWork.class, null);
  }

  /** Runs what follows a {@code publishOn} as part of the work. */
  private record Signals(CoreSubscriber<Object> subscriber, PublisherWork work)
      implements CoreSubscriber<Object> {

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscriber.onSubscribe(subscription);
    }

    @Override
    public void onNext(Object item) {
      work.runUnlessCancelled(() -> subscriber.onNext(item));
    }

    @Override
    public void onError(Throwable failure) {
      PublisherWork.run(work, () -> subscriber.onError(failure));
    }

    @Override
    public void onComplete() {
      PublisherWork.run(work, subscriber::onComplete);
    }
  }
}
