package dev.distlock.deployments;

import static dev.distlock.faults.Promise.RECOVERY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.faults.Traffic;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SlotMove;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class ClusterFailoverTest extends Fixture {

  private static final List<String> KEYS = List.of("plain", "{", "}a{b}", "{}x", "订单:{1}\n");

  @Test
  void locksSurviveAPlannedFailoverAndAKilledPrimaryUnderLoad() {
    ClusterRedis cluster = own(ClusterRedis.startWithReplicas());
    LockNode one = readyNode(cluster.springProperties());
    LockNode two = readyNode(cluster.springProperties());
    Traffic traffic = own(new Traffic(KEYS, one, two));
    String sameShard = "lock:" + KEYS.get(2);

    try (LockHandle throughout = take(one.locks(), "{b}")) {
      RedisServer successor = cluster.failover(cluster.primaryOf(sameShard));
      RECOVERY.isKeptBy(traffic::awaitProgress);

      cluster.killPrimary(successor);
      RECOVERY.isKeptBy(() -> two.locks().acquire("{b}:free", PATIENTLY).close());
      traffic.awaitProgress();
      assertThat(two.locks().tryAcquire(throughout.key())).isEmpty();
    }
  }

  /** In Turkish, the capital of the i in "disconnected" is not I. */
  @Test
  void nodeWithATurkishLocaleFindsTheSuccessorOfAKilledPrimary() {
    ClusterRedis cluster = own(ClusterRedis.startWithReplicas());
    LockNode node = readyNode(cluster.springProperties());
    Locale usual = Locale.getDefault();
    own(() -> Locale.setDefault(usual));
    Locale.setDefault(Locale.forLanguageTag("tr"));

    cluster.killPrimary(cluster.primaryOf(REDIS_KEY));

    node.locks().acquire(KEY, PATIENTLY).close();
  }

  @Test
  void reshardingUnderLoadFailsNoCallAndLosesNoLock() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode one = readyNode(cluster.springProperties());
    LockNode two = readyNode(cluster.springProperties());
    Traffic traffic = own(new Traffic(KEYS, one, two));

    try (LockHandle reader = take(one.locks(), "{b}", lease(30).shared())) {
      for (String key : KEYS) {
        beginMove(cluster, key).finish();
        RECOVERY.isKeptBy(traffic::awaitProgress);
      }
      assertThat(two.locks().tryAcquire(reader.key())).isEmpty();
    }
    assertThat(traffic.failures()).isEmpty();
  }

  @Test
  void halfMovedSlotAdmitsNobodyAndKeepsItsHolder() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode one = readyNode(cluster.springProperties());
    LockNode two = readyNode(cluster.springProperties());

    try (LockHandle holder = take(one.locks(), KEY)) {
      SlotMove move = beginMove(cluster, KEY);
      do {
        assertUnavailable(two.locks(), KEY);
      } while (move.moveKeys(1) > 0);
      move.finish();

      RECOVERY.isKept(() -> assertThat(two.locks().tryAcquire(holder.key())).isEmpty());
    }
  }

  @Test
  void frozenShardDoesNotHoldUpTheOthers() {
    ClusterRedis cluster = own(ClusterRedis.start());
    cluster.nodes().forEach(n -> n.commands().configSet("cluster-require-full-coverage", "no"));
    LockNode node = readyNode(cluster.springProperties());
    RedisServer frozen = cluster.primaryOf(REDIS_KEY);
    List<String> elsewhere =
        KEYS.stream().filter(key -> !cluster.primaryOf("lock:" + key).equals(frozen)).toList();
    Traffic traffic = own(new Traffic(elsewhere, node));

    frozen.freeze();

    assertUnavailable(node.locks(), KEY);
    traffic.awaitProgress();
    assertThat(traffic.failures()).isEmpty();
    frozen.thaw();
  }

  private static SlotMove beginMove(ClusterRedis cluster, String key) {
    int slot = ClusterRedis.slotOf("lock:" + key);
    RedisServer source = cluster.primaryOf(slot);
    return cluster.beginMove(
        slot, cluster.primaries().stream().filter(node -> !node.equals(source)).findAny().get());
  }
}
