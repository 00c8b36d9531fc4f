package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.DistributedLockException;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.ClassUtils;

/**
 * Runs observations in the application's registry, if it has one with handlers. Those are users'
 * code: never call this on an I/O or timer thread. Nothing here throws, even if a handler does.
 */
public final class LockObserver implements SmartInitializingSingleton {

  /** The Reactor context key under which observations are passed to nested work. */
  public static final String CONTEXT_KEY = "micrometer.observation";

  private static final Log LOG = LogFactory.getLog(LockObserver.class);

  /** Causes can form a cycle. */
  private static final int MAX_CAUSES = 32;

  private final ObjectProvider<ObservationRegistry> registries;
  private final AtomicBoolean warned = new AtomicBoolean();
  private volatile ObservationRegistry registry = ObservationRegistry.NOOP;

  public LockObserver(ObjectProvider<ObservationRegistry> registries) {
    this.registries = registries;
  }

  /** No earlier, because the registry's handlers may depend on beans that lock. */
  @Override
  public void afterSingletonsInstantiated() {
    registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
  }

  /** Returns the observation from a publisher's context, or else this thread's. */
  @Nullable Observation parent(@Nullable Object inContext) {
    return inContext instanceof Observation given ? given : registry.getCurrentObservation();
  }

  Observation start(Phase phase, String method, @Nullable Observation parent) {
    if (registry.isNoop()) {
      return Observation.NOOP;
    }
    try {
      int dot = method.lastIndexOf('.');
      String shortName = ClassUtils.getShortName(method.substring(0, dot)) + method.substring(dot);
      return Observation.createNotStarted("distributed.lock." + phase.label(), registry)
          .contextualName("lock " + phase.label() + " " + shortName)
          .parentObservation(parent)
          .lowCardinalityKeyValue("method", method)
          .start();
    } catch (Throwable failure) {
      handlerFailed(failure);
      return Observation.NOOP;
    }
  }

  /** Runs a body with this as its thread's observation. Throws only what the body does. */
  @Nullable Object inScope(Observation observation, CallStack.Body body) throws Throwable {
    Observation.Scope outer = registry.getCurrentObservationScope();
    var scope = new AtomicReference<>(Observation.Scope.NOOP);
    guarded(() -> scope.set(observation.openScope()));
    try {
      return body.run();
    } finally {
      guarded(() -> requireNonNull(scope.get()).close());
      // Micrometer leaves a scope on its thread when a handler throws.
      registry.setCurrentObservationScope(outer);
    }
  }

  void stop(Observation observation, Phase.Outcome outcome, @Nullable Throwable error) {
    if (observation.isNoop()) {
      return;
    }
    if (error != null) {
      guarded(() -> observation.error(withoutKeys(error)));
    }
    guarded(() -> observation.lowCardinalityKeyValue("outcome", outcome.label()).stop());
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (Throwable failure) {
      handlerFailed(failure);
    }
  }

  private void handlerFailed(Throwable failure) {
    if (warned.compareAndSet(false, true)) {
      LOG.warn(
          "Observing a lock failed, and the call went on. Further failures are logged at DEBUG",
          failure);
    } else {
      LOG.debug("Observing a lock failed", failure);
    }
  }

  /** Tracers export an error's message and causes, and a lock's exceptions name its key. */
  private static Throwable withoutKeys(Throwable failure) {
    return Stream.iterate(failure, cause -> cause != null, Throwable::getCause)
        .limit(MAX_CAUSES)
        .filter(DistributedLockException.class::isInstance)
        .<Throwable>map(cause -> new LockFailure(cause.getClass().getSimpleName() + " in the body"))
        .findFirst()
        .orElse(failure);
  }

  /** Stands in for a lock's exception, and names no key. */
  static final class LockFailure extends Exception {
    private static final long serialVersionUID = 1L;

    LockFailure(String message) {
      super(message, null, false, false);
    }
  }
}
