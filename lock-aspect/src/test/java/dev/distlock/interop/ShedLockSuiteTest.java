package dev.distlock.interop;

import static dev.distlock.support.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.async.LockedApp;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.test.support.AbstractLockProviderIntegrationTest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** ShedLock's published suite for lock providers, run on an adapter over handles. */
@Tag("matrix")
@Timeout(90)
class ShedLockSuiteTest extends AbstractLockProviderIntegrationTest {

  private static final Duration SHORTEST_LEASE = Duration.ofMillis(100);
  private static final Duration ROUND_TRIP = Duration.ofMillis(1);

  @RegisterExtension static final LockedApp APP = new LockedApp();

  private final List<LockHandle> opened = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void awaitFirstLock() {
    APP.locks().acquire(LockedApp.newKey(), PATIENCE).close();
  }

  @AfterEach
  void closeWhatTheSuiteLeftOpen() {
    opened.forEach(ShedLockSuiteTest::unlock);
  }

  @Override
  protected LockProvider getLockProvider() {
    return this::lock;
  }

  private Optional<SimpleLock> lock(LockConfiguration wanted) {
    Duration atMost = wanted.getLockAtMostFor();
    LockOptions options =
        LockOptions.defaults()
            .withMinHoldTime(wanted.getLockAtLeastFor())
            .withMaxHoldTime(atMost)
            .withLeaseTime(Collections.max(List.of(SHORTEST_LEASE, atMost.dividedBy(10))));
    try {
      LockHandle lock = APP.locks().acquire(List.of(wanted.getName()), options);
      opened.add(lock);
      return Optional.of(() -> unlock(lock));
    } catch (LockBusyException busy) {
      // The suite retries in a tight loop, and counts on a round trip to yield the CPU. A key that
      // this node holds is refused without one, and the retries would starve the holder.
      LockSupport.parkNanos(ROUND_TRIP.toNanos());
      return Optional.empty();
    }
  }

  private static void unlock(LockHandle lock) {
    try {
      lock.close();
    } catch (LockLostException overran) {
      // A provider has no way to report this.
    }
  }

  /**
   * The suite wants a key free after twice its limit of 50 ms, which is below the shortest lease.
   * Here a key lasts for its limit and one lease, so this one test gets a longer limit.
   */
  @Test
  @Override
  public void shouldTimeout() throws InterruptedException {
    doTestTimeout(Duration.ofSeconds(1));
  }

  @Override
  protected void assertUnlocked(String name) {
    assertThat(APP.isLocked(name)).isFalse();
  }

  @Override
  protected void assertLocked(String name) {
    assertThat(APP.isLocked(name)).isTrue();
  }
}
