package dev.distlock.interop;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;

/**
 * What the manual says of moving from Redisson. The benchmarks module tests the other libraries.
 */
@Tag("matrix")
class RedissonMigrationTest extends Fixture {
  private static final String ORDER = "order:7";

  private final RedisServer redis = own(RedisServer.start());

  static class BothLocks {
    final Semaphore entered = new Semaphore(0);
    final Semaphore mayLeave = new Semaphore(0);

    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson(
        @Value("${spring.data.redis.host}:${spring.data.redis.port}") String at) {
      return connect(at);
    }

    @Bean
    RedissonSamples orders(RedissonClient redisson) {
      return new RedissonSamples(
          redisson,
          id -> {
            entered.release();
            mayLeave.acquireUninterruptibly();
          });
    }
  }

  private static RedissonClient connect(String address) {
    Config config = new Config();
    config.useSingleServer().setAddress("redis://" + address);
    return Redisson.create(config);
  }

  private RLock oldLock() {
    RedissonClient redisson = connect(redis.address());
    own(redisson::shutdown);
    return redisson.getLock(ORDER);
  }

  @Test
  void onOneKeyEachSideFailsWhileTheOtherHoldsIt() {
    LockNode node = readyNode(redis.springProperties(), "distributed-lock.key-prefix=");
    RLock old = oldLock();

    assertThat(old.tryLock()).isTrue();
    assertUnavailable(node.locks(), ORDER).withMessageContaining("WRONGTYPE");
    old.unlock();

    own(take(node.locks(), ORDER));
    assertThatThrownBy(old::tryLock).hasMessageContaining("WRONGTYPE");
  }

  @Test
  void nodeWithBothLocksWaitsForTheDeploysBeforeAndAfterItAndKeepsBothOut() {
    RLock before = oldLock();
    LockNode after = readyNode(redis.springProperties());
    LockNode both = own(LockNode.start(redis.springProperties(), BothLocks.class));
    BothLocks body = both.bean(BothLocks.class);
    assertThat(before.tryLock()).isTrue();
    LockHandle migrated = take(after.locks(), ORDER);

    var call = Background.start(Executors.callable(() -> both.bean(RedissonSamples.class).ship(7)));

    eventually().until(() -> !redis.commands().keys("*ledger:" + ORDER).isEmpty());
    migrated.close();
    eventually().until(() -> !redis.commands().pubsubChannels("redisson_lock*").isEmpty());
    assertThat(body.entered.availablePermits()).isZero();
    before.unlock();
    eventually().until(body.entered::tryAcquire);
    assertThat(before.tryLock()).isFalse();
    assertThat(after.locks().tryAcquire(ORDER)).isEmpty();
    body.mayLeave.release();
    call.result();
  }
}
