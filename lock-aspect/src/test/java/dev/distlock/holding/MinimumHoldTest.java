package dev.distlock.holding;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.WhenBusy;
import dev.distlock.support.Locked;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class MinimumHoldTest extends OnRedis {

  private static final Duration SKEW = Duration.ofMillis(100);

  static class Jobs {
    @DistributedLock(key = "'tick'", whenBusy = WhenBusy.SKIP, minHoldTime = "1s")
    public void tick(Runnable body) {
      body.run();
    }

    @DistributedLock(key = "#key", leaseTime = "1s", minHoldTime = "5m")
    public <T> T submit(Object key, Locked.Body<T, RuntimeException> body) {
      return body.run();
    }
  }

  private final Jobs jobs = fleet.node(0).bean(Jobs.class);
  private final Locked locked = fleet.locked(0);

  MinimumHoldTest() {
    super(Jobs.class);
  }

  @Test
  void nodesWhoseClocksDifferRunEachTickOnce() {
    List<Integer> ranOn = new CopyOnWriteArrayList<>();

    for (int tick = 0; tick < 3; tick++) {
      eventually().until(() -> locksInRedis("tick").isEmpty());
      for (int lateness = 0; lateness < 3; lateness++) {
        int node = (tick + lateness) % 3;
        fleet.node(node).bean(Jobs.class).tick(() -> ranOn.add(node));
        LockSupport.parkNanos(SKEW.toNanos());
      }
    }

    assertThat(ranOn).containsExactly(0, 1, 2);
  }

  @Test
  void secondSubmitIsRefusedEvenOnTheSameThreadAndAfterAFailure() {
    String key = freshKey();

    assertThatIllegalStateException()
        .isThrownBy(() -> jobs.submit(key, () -> fleet.locks(1).current()));

    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> jobs.submit(key, mustNotRun()));
  }

  @Test
  void nestedCallWithoutAMinimumHoldEntersAndDoesNotShortenIt() {
    String key = freshKey();

    assertThat(jobs.submit(key, () -> locked.failFast(key, () -> "entered"))).isEqualTo("entered");

    assertKeptForMinutes(key);
  }

  @Test
  void minimumHoldOfANestedCallOutlastsTheOuterCall() {
    String key = freshKey();

    locked.failFast(key, () -> jobs.submit(key, () -> "entered"));

    assertKeptForMinutes(key);
  }

  @Test
  void refusedCallOwesNoMinimumHoldOnItsOtherKeys() {
    String start = freshKey();
    List<String> keys = List.of(start + 1, start + 2, start + 3);
    try (LockHandle holder = fleet.hold(1, keys.get(1))) {
      assertThatExceptionOfType(LockBusyException.class)
          .isThrownBy(() -> jobs.submit(keys, mustNotRun()));

      assertThat(locksInRedis(start)).containsExactly(holder.key());
    }
  }

  private void assertKeptForMinutes(String key) {
    assertThat(Duration.ofMillis(redis.commands().pttl("lock:" + key)))
        .isBetween(Duration.ofMinutes(4), Duration.ofMinutes(5).plusSeconds(1));
  }
}
