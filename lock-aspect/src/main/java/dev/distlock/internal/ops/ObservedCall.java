package dev.distlock.internal.ops;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockObserver.Outcome;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** One call's wait and hold, as two observations under the caller's. Nothing here throws. */
final class ObservedCall implements LockObserver.Watch {

  /** Causes can form a cycle. */
  private static final int MAX_CAUSES = 32;

  private final ObservationRegistry registry;
  private final String method;
  private final @Nullable Observation parent;
  private final Consumer<Throwable> handlerFailed;
  private final Observation wait;

  /** A future, because a cancel on another thread can end the hold before its start is reported. */
  private final CompletableFuture<Observation> hold = new CompletableFuture<>();

  ObservedCall(
      ObservationRegistry registry,
      String method,
      @Nullable Observation parent,
      Consumer<Throwable> handlerFailed) {
    this.registry = registry;
    this.method = method;
    this.parent = parent;
    this.handlerFailed = handlerFailed;
    wait = start("wait");
  }

  @Override
  public void waitEnded(Outcome outcome) {
    stop(
        wait,
        outcome.name().toLowerCase(Locale.ROOT),
        outcome == Outcome.UNAVAILABLE ? new LockFailure("The lock was unavailable") : null);
    if (outcome == Outcome.ACQUIRED) {
      hold.complete(start("hold"));
    }
  }

  @Override
  public Runnable enterThread() {
    Observation held = contextValue();
    if (held == null) {
      return () -> {};
    }
    Observation.Scope outer = registry.getCurrentObservationScope();
    try {
      Observation.Scope scope = held.openScope();
      return () -> close(scope, outer);
    } catch (Throwable failure) {
      restore(outer, failure);
      return () -> {};
    }
  }

  private void close(Observation.Scope scope, Observation.@Nullable Scope outer) {
    try {
      scope.close();
    } catch (Throwable failure) {
      restore(outer, failure);
    }
  }

  /** Micrometer leaves a scope on its thread when a handler throws. */
  private void restore(Observation.@Nullable Scope outer, Throwable failure) {
    registry.setCurrentObservationScope(outer);
    handlerFailed.accept(failure);
  }

  /** Null if the hold is not observed, so that the body stays under the caller's observation. */
  @Override
  public @Nullable Observation contextValue() {
    Observation held = hold.getNow(Observation.NOOP);
    return held.isNoop() ? null : held;
  }

  @Override
  public void holdEnded(boolean lost, @Nullable Throwable failure) {
    String outcome = lost ? "lost" : failure == null ? "completed" : "failed";
    Throwable error = lost ? new LockFailure("The lock was lost") : withoutKeys(failure);
    hold.thenAccept(held -> stop(held, outcome, error));
  }

  private Observation start(String phase) {
    try {
      return Observation.createNotStarted("distributed.lock." + phase, registry)
          .contextualName("lock " + phase + " " + withoutPackage(method))
          .parentObservation(parent)
          .lowCardinalityKeyValue("method", method)
          .start();
    } catch (Throwable failure) {
      handlerFailed.accept(failure);
      return Observation.NOOP;
    }
  }

  private void stop(Observation observation, String outcome, @Nullable Throwable error) {
    if (error != null) {
      guarded(() -> observation.error(error));
    }
    guarded(() -> observation.lowCardinalityKeyValue("outcome", outcome).stop());
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (Throwable failure) {
      handlerFailed.accept(failure);
    }
  }

  private static String withoutPackage(String method) {
    int dot = method.lastIndexOf('.');
    return ClassUtils.getShortName(method.substring(0, dot)) + method.substring(dot);
  }

  /** Tracers export an error's message and causes, and a lock's exceptions name its key. */
  private static @Nullable Throwable withoutKeys(@Nullable Throwable failure) {
    return Stream.iterate(failure, cause -> cause != null, Throwable::getCause)
        .limit(MAX_CAUSES)
        .filter(DistributedLockException.class::isInstance)
        .<Throwable>map(cause -> new LockFailure(cause.getClass().getSimpleName() + " in the body"))
        .findFirst()
        .orElse(failure);
  }

  /** Stands in for a lock's exception. */
  private static final class LockFailure extends Exception {
    private static final long serialVersionUID = 1L;

    LockFailure(String message) {
      super(message, null, false, false);
    }
  }
}
