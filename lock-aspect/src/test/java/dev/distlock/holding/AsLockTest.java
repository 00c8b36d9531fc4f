package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockKeyException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.call.CallStack;
import dev.distlock.support.Background;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.Locked;
import dev.distlock.support.Locked.Body;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.test.util.ReflectionTestUtils;

class AsLockTest extends OnRedis {

  private Lock lock(String key) {
    return fleet.locks(0).asLock(key);
  }

  private static void passThrough(Lock lock) {
    lock.lock();
    try {
      assertThat(lock.tryLock()).isTrue();
      lock.unlock();
    } finally {
      lock.unlock();
    }
  }

  @Test
  void lockOfAThreadThatHasEndedIsFreedAndLogged() {
    String abandoned = freshKey();
    try (CapturedLog log = new CapturedLog(Level.WARN)) {
      Background.start(() -> fleet.node(0).locks().asLock(abandoned).tryLock()).result();

      fleet.node(1).locks().acquire(abandoned, Background.PATIENCE).close();

      assertThat(log.linesAbout(abandoned))
          .singleElement()
          .asString()
          .contains("has ended without unlock()");
    }
  }

  @Test
  void keyIsFreedByTheLastUnlockThroughAnyObject() {
    String key = freshKey();
    assertThat(lock(key).tryLock()).isTrue();
    assertThat(lock(key).tryLock()).isTrue();

    lock(key).unlock();
    assertThat(fleet.isFree(1, key)).isFalse();
    lock(key).unlock();

    assertThat(fleet.isFree(1, key)).isTrue();
    assertThatThrownBy(lock(key)::unlock).isInstanceOf(IllegalMonitorStateException.class);
  }

  @Test
  void unlockedCallIsKeptInMemoryByNoAlarm() {
    Lock lock = lock(freshKey());
    assertThat(lock.tryLock()).isTrue();
    Object threadLocks = field(fleet.node(0).bean(CallStack.class), "threadLocks");
    ThreadLocal<Map<String, ?>> locked = field(threadLocks, "byKey");
    Object ownerCheck = field(locked.get().values().iterator().next(), "ownerCheck");
    assertThat(ownerCheck).extracting("action").isNotNull();

    lock.unlock();

    assertThat(ownerCheck).extracting("action").isNull();
    assertThat(locked.get()).isEmpty();
    assertThat(AsLockTest.<ThreadLocal<Map<?, ?>>>field(threadLocks, "lockings").get()).isEmpty();
  }

  @Test
  void unlockThatReportsALossLeavesNoAlarmEither() {
    String key = freshKey();
    Lock lock = lock(key);
    assertThat(lock.tryLock()).isTrue();
    Object threadLocks = field(fleet.node(0).bean(CallStack.class), "threadLocks");
    ThreadLocal<Map<String, ?>> locked = field(threadLocks, "byKey");
    Object threadKey = locked.get().get(key);
    fleet.evict(key);

    assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);

    assertThat(threadKey).extracting("ownerCheck.action").isNull();
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T> T field(Object owner, String name) {
    return (T) Objects.requireNonNull(ReflectionTestUtils.getField(owner, name));
  }

  @Test
  void otherThreadsCanNeitherEnterNorUnlock() {
    String key = freshKey();
    Lock lock = lock(key);
    assertThat(lock.tryLock()).isTrue();

    assertThat(
            Background.start(
                    () ->
                        lock.tryLock()
                            || lock.tryLock(-1, SECONDS)
                            || lock.tryLock(20, MILLISECONDS))
                .result())
        .isFalse();
    assertThat(Background.start(() -> catchThrowable(lock::unlock)).result())
        .isInstanceOf(IllegalMonitorStateException.class);
    assertThat(
            Background.start(
                    () -> catchThrowable(() -> fleet.locked(0).failFast(key, mustNotRun())))
                .result())
        .isInstanceOf(LockBusyException.class);
    lock.unlock();
  }

  @Test
  void lockAndAnnotatedMethodsReenterEachOtherToAnyDepth() {
    String key = freshKey();
    Locked locked = fleet.locked(0);
    Body<Boolean, RuntimeException> nested =
        () -> {
          assertThat(lock(key).tryLock()).isTrue();
          try {
            return locked.failFast(key, () -> locked.failFast(key, () -> fleet.isFree(1, key)));
          } finally {
            lock(key).unlock();
          }
        };

    assertThat(nested.run()).isFalse();
    assertThat(
            locked.failFast(
                key, () -> nested.run() || locked.failFast(key, nested) || fleet.isFree(1, key)))
        .isFalse();
    assertThat(fleet.isFree(1, key)).isTrue();
  }

  @Test
  void lockMayOutliveTheMethodThatItReenteredAndTheOtherWayRound() {
    String key = freshKey();
    assertThat(fleet.locked(0).failFast(key, () -> lock(key).tryLock())).isTrue();
    assertThat(fleet.isFree(1, key)).isFalse();

    fleet
        .locked(0)
        .failFast(
            key,
            () -> {
              lock(key).unlock();
              return assertThat(fleet.isFree(1, key)).isFalse();
            });

    assertThat(fleet.isFree(1, key)).isTrue();
  }

  @Test
  void interruptEndsOnlyTheWaitsThatAllowIt() {
    String key = freshKey();
    LockHandle holder = fleet.hold(1, key);
    Background<Throwable> impatient =
        fleet.enqueue(
            0,
            key,
            () -> {
              Throwable thrown = catchThrowable(() -> lock(key).tryLock(Long.MAX_VALUE, SECONDS));
              return Thread.interrupted() ? null : thrown;
            });
    Background<Boolean> patient =
        fleet.enqueue(
            0,
            key,
            () -> {
              passThrough(lock(key));
              return Thread.interrupted();
            });

    patient.interrupt();
    impatient.interrupt();

    assertThat(impatient.result()).isInstanceOf(InterruptedException.class);
    assertThat(patient.isDone()).isFalse();
    holder.close();
    assertThat(patient.result()).isTrue();
  }

  @Test
  void lostLockCannotBeReenteredAndIsFreedByTheUnlockThatReportsIt() {
    String key = freshKey();
    Lock lock = lock(key);
    assertThat(lock.tryLock()).isTrue();
    fleet.evict(key);

    eventually()
        .untilAsserted(
            () ->
                assertThatThrownBy(
                        () -> {
                          passThrough(lock);
                        })
                    .isInstanceOf(LockLostException.class));

    assertThatThrownBy(() -> fleet.locked(0).failFast(key, mustNotRun()))
        .isInstanceOf(LockLostException.class);
    assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
    assertThat(lock.tryLock()).isTrue();
    lock.unlock();
  }

  @Test
  void threadsOnSeveralNodesExcludeEachOther() {
    String key = freshKey();
    AtomicInteger inside = new AtomicInteger();
    Background.inParallel(
        6,
        node -> {
          Lock lock = fleet.locks(node).asLock(key);
          for (int i = 0; i < 50; i++) {
            lock.lock();
            try {
              assertThat(inside.incrementAndGet()).isOne();
              LockSupport.parkNanos(100_000);
              inside.decrementAndGet();
            } finally {
              lock.unlock();
            }
          }
        });
  }

  @Test
  @Tag("matrix")
  void outageIsNotMistakenForABusyKeyAndLockWaitsItOut() {
    Lock lock = lock(freshKey());
    Background<Boolean> patient;
    redis.freeze();
    try {
      patient =
          fleet.enqueue(
              0,
              "patient",
              () -> {
                passThrough(lock("patient"));
                return true;
              });
      assertThatThrownBy(lock::tryLock).isInstanceOf(LockUnavailableException.class);
    } finally {
      redis.thaw();
    }
    assertThat(patient.result()).isTrue();
    IntStream.range(1, 3).forEach(node -> fleet.locks(node).acquire(freshKey(), PATIENCE).close());
  }

  @Test
  void badKeyIsRefusedAtOnce() {
    assertThatThrownBy(() -> lock(" ")).isInstanceOf(LockKeyException.class);
  }
}
