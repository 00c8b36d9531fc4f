package dev.distlock.internal.reactive;

import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Follows a locked publisher's work onto Reactor's schedulers, and into the transactions that it
 * begins. Only the subscriber's context says whose work it is. The thread that schedules a task
 * says nothing: it may be a database client's, or have just emitted into a sink that the whole
 * application shares.
 */
public final class ReactorHooks {

  // Reactor's operator classes are not public.

  /** Is in the name of each operator that runs its source on a scheduler. */
  static final String SUBSCRIBE_ON = "SubscribeOn";

  /** Like any operator that names its scheduler, this runs its subscriber there. */
  static final String RUN_ON = "ParallelRunOn";

  /** Spring looks a transaction up through the first, which another hook may have lifted. */
  static final Set<String> LOOK_UPS = Set.of("MonoDeferContextual", "MonoLift", "MonoLiftFuseable");

  private static final String NAME = ReactorHooks.class.getName();

  /** Set only while a {@code subscribeOn} of that work is scheduling a task of its own. */
  private static final ThreadLocal<@Nullable PublisherWork> SCHEDULING = new ThreadLocal<>();

  private static final Function<? super Publisher<Object>, ? extends Publisher<Object>> SIGNALS =
      Operators.<Object, Object>lift(
          (operator, subscriber) -> {
            PublisherWork work = PublisherWork.of(subscriber.currentContext());
            return work == null ? subscriber : new Signals(subscriber, work, null);
          });

  /** Set whenever the operator hook meets a look-up on this thread. */
  private static final ThreadLocal<Boolean> SAW_LOOK_UP = ThreadLocal.withInitial(() -> false);

  private static int users;

  private ReactorHooks() {}

  /** Reaches only the publishers that are assembled from now on. */
  public static synchronized void install() {
    users++;
    hook();
  }

  /** An application may reset all hooks, and commits would then go unchecked. */
  static void restoreIfReset() {
    SAW_LOOK_UP.set(false);
    Mono<?> unused = Mono.deferContextual(Mono::just);
    if (!SAW_LOOK_UP.get()) {
      hook();
    }
  }

  private static synchronized void hook() {
    if (users > 0) {
      Schedulers.onScheduleHook(NAME, ReactorHooks::adopt);
      Hooks.onEachOperator(NAME, ReactorHooks::follow);
    }
  }

  /**
   * Undoes one {@link #install}. A hook that stayed would keep a redeployed application's classes.
   */
  public static synchronized void remove() {
    if (--users == 0) {
      Schedulers.resetOnScheduleHook(NAME);
      Hooks.resetOnEachOperator(NAME);
    }
  }

  private static Runnable adopt(Runnable task) {
    PublisherWork work = SCHEDULING.get();
    return work == null ? task : () -> work.runUnlessCancelled(() -> scheduling(null, task));
  }

  private static void scheduling(@Nullable PublisherWork work, Runnable code) {
    PublisherWork before = SCHEDULING.get();
    SCHEDULING.set(work);
    try {
      code.run();
    } finally {
      SCHEDULING.set(before);
    }
  }

  /** Every operator of the application comes here as it is assembled. */
  private static Publisher<Object> follow(Publisher<Object> operator) {
    String name = operator.getClass().getSimpleName();
    if (operator instanceof Mono<Object> mono && (LOOK_UPS.contains(name) || isForeign(mono))) {
      SAW_LOOK_UP.set(true);
      return guardingCommits(mono);
    }
    Object scheduler = Scannable.from(operator).scanUnsafe(Scannable.Attr.RUN_ON);
    if (name.contains(SUBSCRIBE_ON) && !Schedulers.immediate().equals(scheduler)) {
      Publisher<Object> asWork = subscriber -> subscribeAsWork(operator, subscriber);
      return operator instanceof Mono ? Mono.fromDirect(asWork) : Flux.from(asWork);
    }
    return scheduler instanceof Scheduler || name.equals(RUN_ON)
        ? SIGNALS.apply(operator)
        : operator;
  }

  /** Another hook may have hidden a look-up in a class of its own. */
  private static boolean isForeign(Mono<?> operator) {
    return !operator.getClass().getPackageName().equals(Mono.class.getPackageName());
  }

  /** Not a lift: under context propagation, that sends a foreign class through the hooks again. */
  private static Mono<Object> guardingCommits(Mono<Object> lookUp) {
    return new MonoOperator<Object, Object>(lookUp) {
      @Override
      public void subscribe(CoreSubscriber<? super Object> subscriber) {
        ReactiveCommitGuard.guardIn(subscriber.currentContext());
        source.subscribe(subscriber);
      }
    };
  }

  private static void subscribeAsWork(Publisher<Object> source, Subscriber<Object> actual) {
    CoreSubscriber<? super Object> subscriber = Operators.toCoreSubscriber(actual);
    PublisherWork work = PublisherWork.of(subscriber.currentContext());
    if (work == null) {
      source.subscribe(subscriber);
    } else {
      scheduling(work, () -> source.subscribe(new Signals(subscriber, work, work)));
    }
  }

  /**
   * Runs what follows an operator as part of the work.
   *
   * @param requesting the work, if a request makes the operator schedule its source
   */
  private record Signals(
      CoreSubscriber<? super Object> subscriber,
      PublisherWork work,
      @Nullable PublisherWork requesting)
      implements CoreSubscriber<Object> {

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription source) {
      Subscription marked =
          new Subscription() {
            @Override
            public void request(long items) {
              scheduling(requesting, () -> source.request(items));
            }

            @Override
            public void cancel() {
              source.cancel();
            }
          };
      scheduling(null, () -> subscriber.onSubscribe(requesting == null ? source : marked));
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
