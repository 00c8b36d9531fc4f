package dev.distlock.internal.ops;

import dev.distlock.internal.call.LockObserver;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Reports each call to the application's observation registry, if it has one with handlers. */
public final class LockObservations implements LockObserver, SmartInitializingSingleton {

  private static final Log LOG = LogFactory.getLog(LockObservations.class);

  private final ObjectProvider<ObservationRegistry> registries;
  private final AtomicBoolean warned = new AtomicBoolean();
  private volatile ObservationRegistry registry = ObservationRegistry.NOOP;

  public LockObservations(ObjectProvider<ObservationRegistry> registries) {
    this.registries = registries;
  }

  /** No earlier, because the registry's handlers may depend on beans that lock. */
  @Override
  public void afterSingletonsInstantiated() {
    registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
  }

  @Override
  public Watch start(String method, @Nullable Object parent) {
    ObservationRegistry current = registry;
    if (current.isNoop()) {
      return Watch.NONE;
    }
    Observation above =
        parent instanceof Observation given ? given : current.getCurrentObservation();
    return new ObservedCall(current, method, above, this::handlerFailed);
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
}
