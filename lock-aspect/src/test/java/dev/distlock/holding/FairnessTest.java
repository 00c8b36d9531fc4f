package dev.distlock.holding;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.support.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FairnessTest extends OnRedis {

  /** One key, held by node 0, and the order in which its waiters get it. */
  private final class Line {
    final String key = freshKey();
    final LockHandle holder = fleet.hold(0, key);
    final List<Integer> served = new CopyOnWriteArrayList<>();
    final List<Background<?>> waiters = new ArrayList<>();

    void join(int node) {
      Callable<Boolean> call = () -> fleet.locked(node).waiting(key, () -> served.add(node));
      waiters.add(fleet.enqueue(node, key, call));
    }

    void joinAtPlace(int node, int place) {
      join(node);
      fleet.awaitLine(key, place);
    }

    List<Integer> serve() {
      fleet.awaitEndOfTurn(0, key);
      holder.close();
      waiters.forEach(Background::result);
      return served;
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "2, 1"})
  void nodesTakeTurnsInArrivalOrderAndTheHoldersNodeGoesToTheBack(int first, int second) {
    Line line = new Line();
    line.joinAtPlace(first, 1);
    line.joinAtPlace(second, 2);
    line.join(0);

    assertThat(line.serve()).containsExactly(first, second, 0);
  }

  @Test
  void crowdedNodeKeepsTheKeyForOneTurnOfAtMost64Holders() {
    Line line = new Line();
    for (int i = 0; i < 80; i++) {
      line.joinAtPlace(1, 1);
    }
    line.joinAtPlace(2, 2);

    assertThat(line.serve().indexOf(2)).isBetween(1, 64);
  }

  @Test
  void nodeKeepsItsPlaceWhenItsFirstWaiterLeaves() {
    Line line = new Line();
    Background<LockHandle> leaver = fleet.enqueue(1, line.key, LockOptions.defaults());
    line.joinAtPlace(1, 1);
    line.joinAtPlace(2, 2);

    leaver.interrupt();
    eventually().until(leaver::isDone);

    assertThat(line.serve()).containsExactly(1, 2);
  }

  @Test
  void placesOutlastALongHold() {
    Line line = new Line();
    line.joinAtPlace(2, 1);
    line.joinAtPlace(1, 2);

    // Longer than a place lasts unless its node keeps it alive.
    eventually()
        .during(Duration.ofMillis(2300))
        .atMost(Duration.ofSeconds(4))
        .until(() -> fleet.inspect(line.key).orElseThrow().lineLength() == 2);

    assertThat(line.serve()).containsExactly(2, 1);
  }
}
