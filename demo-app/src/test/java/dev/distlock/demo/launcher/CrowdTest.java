package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.Patience.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.demo.launcher.Crowd.Buyer;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class CrowdTest {

  private final Crowd crowd = new Crowd(1);

  @Test
  void anIdleLaneWaitsForABuyerWhoMayComeBack() throws Exception {
    Buyer only = crowd.next();
    var next = new FutureTask<>(crowd::next);
    var lane = new Thread(next);
    lane.start();
    patiently().until(() -> lane.getState() == Thread.State.WAITING || next.isDone());

    crowd.cameOut(only, false);

    assertThat(next.get()).isEqualTo(new Buyer(1, 2));
  }

  @Test
  void aBuyerWhoIsNeverServedGivesUp() throws Exception {
    for (int attempt = 1; attempt <= 5; attempt++) {
      crowd.turnedBack(crowd.next());
      crowd.cameOut(crowd.next(), false);
    }

    assertThat(crowd.next()).isNull();
  }
}
