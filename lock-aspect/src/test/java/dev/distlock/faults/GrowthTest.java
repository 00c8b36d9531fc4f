package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockUnavailableException;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** Nothing grows with the keys that were ever used, or with the length of an outage. */
class GrowthTest extends Fixture {

  private static final long MEGABYTE = 1 << 20;

  private final List<Thread> threadsOfOthers = lockThreads();
  private final RedisServer redis = own(RedisServer.start());
  private int keysUsed;

  @Test
  void distinctKeysLeaveNothingInTheHeapOrInRedis() {
    int keys = Integer.getInteger("distlock.keys", 30_000);
    LockNode node = readyNode(redis.springProperties(), "distributed-lock.redis-timeout=20s");
    lockNewKeys(node, 2_000, 256);
    long heap = liveHeapBytes();

    assertThat(lockNewKeys(node, keys, 256)).isEqualTo(keys);

    assertThat(redis.commands().dbsize()).as("only the fence counter and the roll").isEqualTo(2);
    assertThat(liveHeapBytes() - heap).isLessThan(MEGABYTE);
  }

  @Test
  void outageKeepsHeapAndThreadsBoundedAndEndsWithoutABacklog() {
    FaultProxy proxy = own(FaultProxy.start(redis.port()));
    LockNode node = readyNode(proxy.springProperties());
    lockNewKeys(node, 2_000, 256);
    proxy.blackHoleNew();
    proxy.blackHoleExisting();
    assertThat(lockNewKeys(node, 4_000, 4_000)).isZero();
    long heap = liveHeapBytes();

    assertThat(lockNewKeys(node, 8_000, 4_000)).isZero();

    assertThat(liveHeapBytes() - heap).isLessThan(MEGABYTE);
    // 32 of them complete the callers' publishers.
    assertThat(lockThreads().size() - threadsOfOthers.size()).isLessThan(32 + 8);
    proxy.heal();
    assertRecovers(node.locks());
    eventually().untilAsserted(() -> assertThat(redis.commands().keys("lock:[0-9]*")).isEmpty());
  }

  /** Returns how many of the calls ran. */
  private long lockNewKeys(LockNode node, int count, int atOnce) {
    Jobs jobs = node.bean(Jobs.class);
    keysUsed += count;
    return Flux.range(keysUsed - count, count)
        .flatMap(
            i -> jobs.echo(i.toString()).onErrorComplete(LockUnavailableException.class), atOnce)
        .count()
        .block();
  }
}
