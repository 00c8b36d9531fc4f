package dev.distlock.chaos;

import static org.awaitility.Awaitility.await;

import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import dev.distlock.testkit.SteppableClocks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The faults that depend on the topology. Each may leave Redis unsettled until {@link #heal}. */
interface RedisFaults extends AutoCloseable {
  Map<String, String> springProperties();

  RedisServer somePrimary(Random random);

  /** Kills the primary, and brings it back as a replica of its successor. */
  void crash(RedisServer primary);

  /** Promotes a replica while the primary still takes writes. */
  void replace(RedisServer primary, Random random) throws InterruptedException;

  /** Cuts the primary off from its peers until they have replaced it. */
  void isolate(RedisServer primary, Random random) throws InterruptedException;

  /** Moves the slot of a lock to another primary, if there is one. */
  default void moveSlot(String key, boolean flushFirst, Random random) {}

  void heal();

  @Override
  void close();

  /** Two replicas and three sentinels. The worker named "inside" stays with an isolated primary. */
  final class OnSentinel implements RedisFaults {
    private final SentinelRedis redis =
        SteppableClocks.forServersOf(() -> SentinelRedis.startBehindProxies(2, 3));

    @Override
    public Map<String, String> springProperties() {
      return redis.springProperties();
    }

    @Override
    public RedisServer somePrimary(Random random) {
      return redis.primary();
    }

    @Override
    public void crash(RedisServer primary) {
      primary.kill();
      redis.awaitPrimaryOtherThan(primary);
      primary.restart();
    }

    @Override
    public void replace(RedisServer primary, Random random) throws InterruptedException {
      redis.failover();
      Thread.sleep(random.nextInt(2_000));
    }

    @Override
    public void isolate(RedisServer primary, Random random) throws InterruptedException {
      primary.proxy().partition("inside", random.nextBoolean());
      redis.awaitPrimaryOtherThan(primary);
      Thread.sleep(random.nextInt(3_000));
      primary.proxy().heal();
    }

    @Override
    public void heal() {
      redis.awaitCalm();
    }

    @Override
    public void close() {
      redis.close();
    }
  }

  /** Three primaries, each with a replica. */
  final class OnCluster implements RedisFaults {
    private final ClusterRedis redis =
        SteppableClocks.forServersOf(ClusterRedis::startWithReplicas);

    @Override
    public Map<String, String> springProperties() {
      return redis.springProperties();
    }

    @Override
    public RedisServer somePrimary(Random random) {
      return redis.primaryOf(random.nextInt(16_384));
    }

    @Override
    public void crash(RedisServer primary) {
      redis.killPrimary(primary);
      primary.restart();
    }

    @Override
    public void replace(RedisServer primary, Random random) {
      RedisServer successor = redis.replicaOf(primary);
      successor.commands().clusterFailover(true);
      awaitPromotion(successor);
    }

    /** It wakes up believing that it is still the primary, with its clients' commands waiting. */
    @Override
    public void isolate(RedisServer primary, Random random) {
      RedisServer successor = redis.replicaOf(primary);
      primary.freeze();
      awaitPromotion(successor);
      primary.thaw();
    }

    @Override
    public void moveSlot(String key, boolean flushFirst, Random random) {
      int slot = random.nextInt(5) == 0 ? 0 : ClusterRedis.slotOf(key);
      RedisServer from = redis.primaryOf(slot);
      List<RedisServer> others =
          redis.primaries().stream().filter(node -> !node.equals(from)).toList();
      if (flushFirst) {
        from.commands().flushall();
      }
      redis.moveSlot(slot, others.get(random.nextInt(others.size())));
    }

    private static void awaitPromotion(RedisServer replica) {
      await().atMost(Duration.ofMinutes(1)).until(() -> replica.info("role").equals("master"));
    }

    @Override
    public void heal() {
      redis.awaitCalm();
    }

    @Override
    public void close() {
      redis.close();
    }
  }
}
