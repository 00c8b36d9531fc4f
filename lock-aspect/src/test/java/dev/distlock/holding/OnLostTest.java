package dev.distlock.holding;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.Locked;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class OnLostTest extends OnRedis {

  private static final LockOptions SHORT_LEASE =
      LockOptions.defaults().withLeaseTime(Locked.SHORT_LEASE);

  @Test
  void actionRunsOnceHoweverManyKeysAreLostAndMayBlockOnALock() {
    List<String> keys = List.of(freshKey(), freshKey());
    LockHandle lock = fleet.locks(0).acquire(keys, SHORT_LEASE);
    List<Boolean> runs = new CopyOnWriteArrayList<>();
    lock.onLost(() -> runs.add(!lock.isHeld() && fleet.isFree(0, freshKey())));

    keys.forEach(fleet::evict);

    eventually().until(() -> !runs.isEmpty());
    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);
    assertThat(runs).containsExactly(true);
  }

  @Test
  void actionRunsAtOnceIfTheLockIsLostAlready() {
    LockHandle lock = fleet.acquire(0, freshKey(), SHORT_LEASE);
    fleet.evict(lock.key());
    eventually().until(() -> !lock.isHeld());
    List<Thread> ranOn = new ArrayList<>();

    lock.onLost(() -> ranOn.add(Thread.currentThread()));

    assertThat(ranOn).containsExactly(Thread.currentThread());
    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);
  }

  @Test
  void lossThatOnlyTheReleaseFindsReachesEveryActionThoughOneThrows() {
    LockHandle lock = fleet.hold(0, freshKey());
    AtomicInteger runs = new AtomicInteger();
    try (CapturedLog log = new CapturedLog(Level.WARN)) {
      lock.onLost(() -> Integer.parseInt("not a number"));
      lock.onLost(runs::incrementAndGet);
      fleet.evict(lock.key());

      assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);

      eventually().until(() -> runs.get() == 1 && log.about("onLost action failed").size() == 1);
    }
  }

  @Test
  void ordinaryCloseIsNoLoss() {
    LockHandle lock = fleet.hold(0, freshKey());
    AtomicInteger runs = new AtomicInteger();
    lock.onLost(runs::incrementAndGet);

    lock.close();
    lock.onLost(runs::incrementAndGet);

    assertThat(runs).hasValue(0);
  }
}
