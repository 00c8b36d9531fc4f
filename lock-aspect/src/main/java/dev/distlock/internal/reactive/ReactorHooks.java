package dev.distlock.internal.reactive;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Installs the two global hooks by which a locked publisher's work is followed: onto schedulers, by
 * {@link SchedulerHook}, and into the transactions that it begins, by {@link TransactionHook}.
 *
 * <p>The hooks see every pipeline in the JVM. Only the subscriber's context says whose work one is,
 * and they leave all others as they were.
 */
public final class ReactorHooks {

  private static final String NAME = ReactorHooks.class.getName();

  /** Set whenever the operator hook meets a look-up on this thread. */
  private static final ThreadLocal<Boolean> SAW_LOOK_UP = ThreadLocal.withInitial(() -> false);

  /** How many application contexts need the hooks. */
  @GuardedBy("ReactorHooks.class")
  private static int users;

  private ReactorHooks() {}

  /**
   * Reaches only the publishers that are assembled from now on. Throws if the hooks do not work.
   */
  public static void install() {
    synchronized (ReactorHooks.class) {
      users++;
      hook();
    }
    HookSelfTest.run();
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
      Schedulers.onScheduleHook(NAME, SchedulerHook::adoptTask);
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

  /** Every operator of the application comes here as it is assembled. */
  private static Publisher<Object> follow(Publisher<Object> operator) {
    return switch (OperatorKind.of(operator)) {
      case LOOK_UP -> {
        SAW_LOOK_UP.set(true);
        yield operator instanceof Mono<Object> mono ? new TransactionHook(mono) : operator;
      }
      case SUBSCRIBE_ON -> SchedulerHook.followSource(operator);
      case SIGNAL_ON -> SchedulerHook.followSignals(operator);
      case OTHER -> operator;
    };
  }
}
