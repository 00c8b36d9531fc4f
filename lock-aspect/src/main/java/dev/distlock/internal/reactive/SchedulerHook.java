package dev.distlock.internal.reactive;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Follows a locked publisher's code onto Reactor's schedulers, so that it runs there as {@link
 * PublisherWork}.
 *
 * <p>The thread that schedules a task says nothing about whose task it is. It may be a database
 * client's, or have just emitted into a sink that the whole application shares. So a task is
 * adopted only while a {@code subscribeOn} whose subscriber is that work is scheduling it.
 */
final class SchedulerHook {

  /** Set only while a {@code subscribeOn} of that work is scheduling a task of its own. */
  private static final ThreadLocal<@Nullable PublisherWork> SCHEDULING = new ThreadLocal<>();

  private static final Function<? super Publisher<Object>, ? extends Publisher<Object>> SIGNALS =
      Operators.<Object, Object>lift(
          (operator, subscriber) -> {
            PublisherCall locked = PublisherCall.of(subscriber.currentContext());
            return locked == null ? subscriber : new Signals(subscriber, locked.work(), false);
          });

  private SchedulerHook() {}

  /** Every task of every scheduler comes here as it is scheduled. */
  static Runnable adoptTask(Runnable task) {
    PublisherWork work = SCHEDULING.get();
    return work == null ? task : () -> work.runUnlessCancelled(() -> scheduling(null, task));
  }

  /** For an operator that runs its subscriber on a scheduler. */
  static Publisher<Object> followSignals(Publisher<Object> operator) {
    return SIGNALS.apply(operator);
  }

  /**
   * For a {@code subscribeOn}. The wrapper answers a scan as that operator does, since metrics find
   * a pipeline's name and tags by scanning.
   */
  static Publisher<Object> followSource(Publisher<Object> operator) {
    return operator instanceof Mono<Object> mono
        ? new MonoSource(mono)
        : new FluxSource((Flux<Object>) operator);
  }

  private static final class MonoSource extends MonoOperator<Object, Object> {
    MonoSource(Mono<Object> subscribeOn) {
      super(subscribeOn);
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> subscriber) {
      subscribeAsWork(source, subscriber);
    }

    @Override
    @SuppressWarnings("rawtypes") // as in Reactor's interface
    public @Nullable Object scanUnsafe(Attr key) {
      return Scannable.from(source).scanUnsafe(key);
    }

    @Override
    public String stepName() {
      return Scannable.from(source).stepName();
    }
  }

  private static final class FluxSource extends FluxOperator<Object, Object> {
    FluxSource(Flux<Object> subscribeOn) {
      super(subscribeOn);
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> subscriber) {
      subscribeAsWork(source, subscriber);
    }

    @Override
    @SuppressWarnings("rawtypes") // as in Reactor's interface
    public @Nullable Object scanUnsafe(Attr key) {
      return Scannable.from(source).scanUnsafe(key);
    }

    @Override
    public String stepName() {
      return Scannable.from(source).stepName();
    }
  }

  private static void subscribeAsWork(
      Publisher<?> subscribeOn, CoreSubscriber<? super Object> subscriber) {
    PublisherCall locked = PublisherCall.of(subscriber.currentContext());
    if (locked == null) {
      subscribeOn.subscribe(subscriber);
    } else {
      PublisherWork work = locked.work();
      scheduling(work, () -> subscribeOn.subscribe(new Signals(subscriber, work, true)));
    }
  }

  /** Runs code during which new tasks belong to that work, or with null to none. */
  private static void scheduling(@Nullable PublisherWork work, Runnable code) {
    PublisherWork before = SCHEDULING.get();
    SCHEDULING.set(work);
    try {
      code.run();
    } finally {
      SCHEDULING.set(before);
    }
  }

  /** Runs what follows an operator as part of the work. */
  private static final class Signals implements CoreSubscriber<Object> {

    private final CoreSubscriber<? super Object> subscriber;
    private final PublisherWork work;

    /** Whether a request makes the operator schedule its source, as {@code subscribeOn} does. */
    private final boolean requestsSchedule;

    Signals(
        CoreSubscriber<? super Object> subscriber, PublisherWork work, boolean requestsSchedule) {
      this.subscriber = subscriber;
      this.work = work;
      this.requestsSchedule = requestsSchedule;
    }

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription source) {
      Subscription given = requestsSchedule ? adoptingRequests(source) : source;
      scheduling(null, () -> subscriber.onSubscribe(given));
    }

    private Subscription adoptingRequests(Subscription source) {
      return new Subscription() {
        @Override
        public void request(long items) {
          scheduling(work, () -> source.request(items));
        }

        @Override
        public void cancel() {
          source.cancel();
        }
      };
    }

    @Override
    public void onNext(Object item) {
      work.runUnlessCancelled(() -> scheduling(null, () -> subscriber.onNext(item)));
    }

    @Override
    public void onError(Throwable failure) {
      work.run(() -> subscriber.onError(failure));
    }

    @Override
    public void onComplete() {
      work.run(subscriber::onComplete);
    }
  }
}
