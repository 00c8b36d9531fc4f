package dev.distlock.holding;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.support.Background;
import dev.distlock.support.Fleet;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Trap;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

class FailedRenewalTest extends OnRedis {

  private static final Duration LEASE = Duration.ofSeconds(2);
  private static final LockOptions OPTIONS = LockOptions.defaults().withLeaseTime(LEASE);

  @Test
  void renewalThatRedisAnswersWithBusyIsTriedAgain() {
    redis.commands().configSet("lua-time-limit", "10");
    long start = System.nanoTime();
    try (LockHandle lock = fleet.acquire(0, freshKey(), OPTIONS)) {
      Callable<Object> endless =
          () -> redis.binaryCommands().eval("while true do end", ScriptOutputType.STATUS);
      Background<Throwable> script = Background.start(() -> catchThrowable(endless::call));

      // The first renewal is due after a quarter of the lease.
      eventually().during(LEASE.dividedBy(3)).until(lock::isHeld);
      redis.commands().scriptKill();

      assertThat(script.result()).hasMessageContaining("killed");
      assertThat(redis.commands().info("errorstats")).contains("errorstat_BUSY");
      assertOutlastsItsFirstLease(lock, start);
    }
  }

  @Test
  void renewalThatIsNeverAnsweredIsTriedAgain() {
    try (FaultProxy proxy = FaultProxy.start(redis.port());
        Fleet node =
            new Fleet(1, with(proxy.springProperties(), "distributed-lock.redis-timeout", "1s"))) {
      Trap renewal = proxy.blackHoleReplyTo("renew");
      long start = System.nanoTime();
      try (LockHandle lock = node.acquire(0, freshKey(), OPTIONS)) {
        renewal.awaitSprung();

        assertOutlastsItsFirstLease(lock, start);
      }
    }
  }

  private void assertOutlastsItsFirstLease(LockHandle lock, long start) {
    eventually().until(() -> since(start).compareTo(LEASE.plusMillis(200)) > 0);
    assertThat(lock.isHeld()).isTrue();
    assertThat(fleet.isFree(1, lock.key())).isFalse();
  }
}
