package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.faults.Traffic;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.KillArgs;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class ClusterRecoveryTest extends RecoveryFixture {
  private static final Duration SOON = Duration.ofSeconds(2);

  @Test
  void laggingReplicaThatIsPromotedGetsTheLocksThatItMissed() {
    ClusterRedis cluster = own(ClusterRedis.startWithReplicas());
    LockNode one = readyNode(cluster.springProperties());
    LockNode two = readyNode(cluster.springProperties());
    awaitRoll(2, one, two);
    RedisServer old = cluster.primaryOf(REDIS_KEY);
    cluster.replicaOf(old).commands().configSet("masterauth", "wrong");
    old.commands().clientKill(KillArgs.Builder.typeSlave());
    LockHandle missed = take(one.locks(), KEY);
    assertThat(cluster.replicaOf(old).commands().keys(REDIS_KEY)).isEmpty();

    cluster.killPrimary(old);

    two.locks().acquire("{" + REDIS_KEY + "}", SOON.plusSeconds(1)).close();
    assertStillHeld(two, missed);
    missed.close();
  }

  @Test
  void flushedShardKeepsItsHoldersAndPausesAlone() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode one = readyNode(cluster.springProperties());
    LockNode two = readyNode(cluster.springProperties());
    awaitRoll(2, one, two);
    LockHandle lock = take(one.locks(), KEY);

    cluster.primaryOf(REDIS_KEY).commands().flushall();

    assertStillHeld(two, lock);
    assertThat(storeOf(two).recoveries()).isOne();
    lock.close();
  }

  @Test
  void rollThatMovesWithItsSlotStillProtectsBothShards() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode idle = readyNode(cluster.springProperties());
    LockNode busy = readyNode(cluster.springProperties());
    awaitRoll(2, idle, busy);
    LockHandle[] holders =
        IntStream.range(0, 30)
            .mapToObj(i -> take(idle.locks(), "k" + i))
            .toArray(LockHandle[]::new);
    Traffic traffic = own(new Traffic(BUSY_KEYS, busy));

    cluster.moveSlot(0, cluster.primaryOf(16_383));
    eventually().until(() -> storeOf(busy).recoveries() > 0 && storeOf(idle).recoveries() > 0);
    eventually().ignoreExceptions().untilAsserted(() -> assertStillHeld(busy, holders));
    cluster.nodes().forEach(node -> node.restart());

    eventually().ignoreExceptions().untilAsserted(() -> assertStillHeld(busy, holders));
    traffic.awaitProgress();
    Stream.of(holders).forEach(LockHandle::close);
  }

  @Test
  void rollThatComesIntoUseAgainAwaitsNobodyWhoLeftLongAgo() {
    ClusterRedis cluster = own(ClusterRedis.start());
    String shortSession = "distributed-lock.session-time=10s";
    LockNode leaving = readyNode(cluster.springProperties(), shortSession);
    LockNode staying = readyNode(cluster.springProperties());
    awaitRoll(2, leaving, staying);
    RedisServer home = cluster.primaryOf(0);
    cluster.moveSlot(0, cluster.primaryOf(16_383));
    eventually()
        .until(() -> storeOf(staying).recoveries() > 0 && isOpen(staying) && isOpen(leaving));
    leaving.close();
    eventually().during(Duration.ofSeconds(11)).until(() -> isOpen(staying));
    long recoveries = storeOf(staying).recoveries();

    cluster.moveSlot(0, home);

    eventually()
        .atMost(Duration.ofSeconds(8))
        .until(() -> storeOf(staying).recoveries() > recoveries && isOpen(staying));
  }

  @Test
  void slotThatLeavesAFlushedPrimaryBeforeThePutBackAdmitsNoSecondHolder() {
    ClusterRedis cluster = own(ClusterRedis.start());
    ChildJvm holder = startHolder(cluster);
    LockNode other = readyNode(cluster.springProperties());
    holder.awaitLine(Holder.HOLDING, PATIENTLY);
    awaitRoll(2, other);
    RedisServer flushed = cluster.primaryOf(REDIS_KEY);

    holder.pause();
    flushed.commands().flushall();
    cluster.moveSlot(ClusterRedis.slotOf(REDIS_KEY), otherThan(flushed, cluster));

    assertUnavailable(other.locks(), KEY);
    holder.resume();
    other.locks().acquire("{" + REDIS_KEY + "}", SOON.plusSeconds(1)).close();
    assertThat(other.locks().tryAcquire(KEY)).isEmpty();
  }

  @Test
  void slotThatLeavesAHealthyPrimaryBeginsNoRecoveryThoughANodeIsDead() {
    ClusterRedis cluster = own(ClusterRedis.start());
    ChildJvm dying = startHolder(cluster);
    LockNode node = readyNode(cluster.springProperties());
    dying.awaitLine(Holder.HOLDING, PATIENTLY);
    awaitRoll(2, node);
    LockHandle lock = take(node.locks(), "moving");
    dying.kill();

    cluster.moveSlot(
        ClusterRedis.slotOf("lock:moving"), otherThan(cluster.primaryOf("lock:moving"), cluster));

    node.locks().acquire("{lock:moving}", SOON).close();
    lock.close();
    assertThat(storeOf(node).recoveries()).isZero();
  }

  @Test
  void counterThatHasGoneBeginsARecoveryThoughTheRollIsWhole() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode holder = readyNode(cluster.springProperties());
    LockNode other = readyNode(cluster.springProperties());
    awaitRoll(2, holder, other);
    LockHandle lock = take(holder.locks(), KEY);
    assertStillHeld(other, lock);
    var primary = cluster.primaryOf(REDIS_KEY).binaryCommands();

    primary.del(
        primary.keys("*".getBytes(UTF_8)).stream()
            .filter(key -> SlotHash.getSlot(key) == ClusterRedis.slotOf(REDIS_KEY))
            .toArray(byte[][]::new));

    assertStillHeld(other, lock);
    lock.close();
  }

  @Test
  void releaseToAWaiterIsNoLossWhileTheSlotHasNoCounter() {
    ClusterRedis cluster = own(ClusterRedis.start());
    LockNode holder = readyNode(cluster.springProperties());
    LockNode other = readyNode(cluster.springProperties());
    awaitRoll(2, holder, other);
    LockHandle lock = take(holder.locks(), KEY, LockOptions.defaults().shared());
    cluster.primaryOf(REDIS_KEY).commands().flushall();
    assertStillHeld(other, lock);
    Background<LockHandle> next = joinLine(other);

    lock.close();

    next.result().close();
  }

  private static RedisServer otherThan(RedisServer primary, ClusterRedis cluster) {
    return cluster.primaries().stream()
        .filter(node -> !node.equals(primary))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isOpen(LockNode node) {
    return storeOf(node).rolls().stream().allMatch(roll -> roll.state() == RollStatus.State.OPEN);
  }

  /** Holds the key until it is killed. */
  public static final class Holder {
    static final String HOLDING = "holding";

    private Holder() {}

    public static void main(String[] args) throws InterruptedException {
      LockNode.start(Map.of()).locks().acquire(KEY, PATIENTLY);
      System.out.println(HOLDING);
      Thread.currentThread().join();
    }
  }

  private ChildJvm startHolder(ClusterRedis cluster) {
    return own(
        ChildJvm.of(Holder.class)
            .jvmArgs("-XX:TieredStopAtLevel=1")
            .properties(cluster.springProperties())
            .start());
  }
}
