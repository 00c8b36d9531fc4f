package dev.distlock.holding;

import static dev.distlock.holding.NodeProcess.awaitToken;
import static dev.distlock.holding.NodeProcess.go;
import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.SHORT_LEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.holding.NodeProcess.Job;
import dev.distlock.support.Background;
import dev.distlock.testkit.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;

class SeparateProcessesTest extends OnRedis {

  @Test
  void processesWaitForALivingHolderTakeOverWhenItIsKilledAndLoseNoUpdate() {
    String key = freshKey();
    redis.commands().set(key, "0");
    try (ChildJvm holder = NodeProcess.start(redis, Job.HOLD, key);
        ChildJvm first = NodeProcess.start(redis, Job.COUNT, key);
        ChildJvm second = NodeProcess.start(redis, Job.COUNT, key)) {
      go(holder);
      long holdersToken = awaitToken(holder);
      go(first);
      go(second);
      fleet.awaitLine(key, 2);
      eventually().during(SHORT_LEASE).until(() -> redis.commands().get(key).equals("0"));

      holder.kill();

      assertThat(awaitToken(first)).isGreaterThan(holdersToken);
      assertThat(awaitToken(second)).isGreaterThan(holdersToken);
      assertThat(redis.commands().get(key)).asInt().isEqualTo(2 * NodeProcess.INCREMENTS);
    }
  }

  @Test
  void killedReadersPlaceComesBackWhileTheOthersKeepTheirs() {
    String key = freshKey();
    LockOptions three = LockOptions.defaults().shared(3);
    try (ChildJvm victim = NodeProcess.start(redis, Job.SHARE, key)) {
      go(victim);
      awaitToken(victim);
      try (LockHandle first = fleet.acquire(0, key, three);
          LockHandle second = fleet.acquire(1, key, three)) {
        Background<LockHandle> waiter = fleet.enqueue(2, key, three);
        fleet.awaitLine(key, 1);
        assertThat(waiter.isDone()).isFalse();

        victim.kill();

        try (LockHandle third = waiter.result()) {
          assertThat(List.of(first, second, third)).allMatch(LockHandle::isHeld);
          assertThat(fleet.inspect(key).orElseThrow().owners()).hasSize(3);
          assertThatExceptionOfType(LockBusyException.class)
              .isThrownBy(() -> fleet.acquire(0, key, three));
        }
      }
    }
    assertThat(fleet.isFree(0, key)).isTrue();
  }

  @Test
  void minimumHoldOutlastsTheLeaseOfAKilledHolder() {
    String key = freshKey();
    try (ChildJvm victim = NodeProcess.start(redis, Job.HOLD_WITH_MINIMUM, key)) {
      long start = go(victim);
      awaitToken(victim);
      // The renewal must not shorten the key's life to one lease.
      eventually().during(SHORT_LEASE.dividedBy(3)).until(victim::isAlive);

      victim.kill();

      fleet.locks(0).acquire(key, PATIENCE).close();
      assertThat(since(start)).isGreaterThan(NodeProcess.MIN_HOLD.minusMillis(2));
    }
  }
}
