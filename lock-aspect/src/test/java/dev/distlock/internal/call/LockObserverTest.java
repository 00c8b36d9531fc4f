package dev.distlock.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.support.LockNode;
import io.micrometer.observation.Observation;
import org.junit.jupiter.api.Test;

class LockObserverTest {

  @Test
  void withoutARegistryCallsAreNotWatched() {
    try (LockNode plain = LockNode.start(LockNode.LOCAL)) {
      assertThat(plain.bean(CallFactory.class).observer().start(Phase.WAIT, "Jobs.run", null))
          .isSameAs(Observation.NOOP);
    }
  }
}
