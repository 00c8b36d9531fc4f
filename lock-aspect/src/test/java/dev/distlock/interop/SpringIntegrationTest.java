package dev.distlock.interop;

import static dev.distlock.support.Background.eventually;

import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.integration.leader.DefaultCandidate;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.LockRegistry;

@Tag("matrix")
@Timeout(90)
class SpringIntegrationTest {

  @RegisterExtension static final LockedApp APP = new LockedApp(IntegrationSamples.class);

  private static LockRegistryLeaderInitiator candidate(LockRegistry registry, String id) {
    var initiator = new LockRegistryLeaderInitiator(registry, new DefaultCandidate(id, "relay"));
    initiator.setHeartBeatMillis(50);
    initiator.start();
    return initiator;
  }

  @Test
  void leaderInitiatorElectsOneLeaderAndReplacesOneThatLosesItsLockOrStops() {
    try (LockNode node = APP.startNode(Map.of(), IntegrationSamples.class)) {
      LockRegistryLeaderInitiator first = candidate(APP.bean(LockRegistry.class), "first");
      eventually().until(first.getContext()::isLeader);
      LockRegistryLeaderInitiator second = candidate(node.bean(LockRegistry.class), "second");
      try {
        eventually()
            .during(Duration.ofMillis(200))
            .until(() -> first.getContext().isLeader() && !second.getContext().isLeader());

        APP.delete("integration:relay");
        eventually().until(() -> second.getContext().isLeader() && !first.getContext().isLeader());

        second.stop();
        eventually().until(first.getContext()::isLeader);
      } finally {
        first.stop();
        second.stop();
      }
      APP.awaitFree("integration:relay");
    }
  }
}
