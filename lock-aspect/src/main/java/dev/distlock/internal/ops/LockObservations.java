package dev.distlock.internal.ops;

import dev.distlock.internal.call.LockObserver;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;

/** The observer, as the operations configuration declares it. */
public final class LockObservations extends LockObserver {

  public LockObservations(ObjectProvider<ObservationRegistry> registries) {
    super(registries);
  }
}
