package dev.distlock.holding;

import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.Locked;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class HoldingTest extends OnRedis {

  record Refund(String orderId) {}

  static class Payments {
    @DistributedLock(key = "'order:' + #refund.orderId")
    public String refund(Refund refund) {
      return "refunded";
    }
  }

  private final Locked locked = fleet.locked(0);

  HoldingTest() {
    super(Payments.class);
  }

  @Test
  void methodOfAnotherBeanWithTheSameKeyValueIsExcludedUnlessItIsNested() {
    Refund refund = new Refund("7");

    locked.failFast(
        "order:7",
        () -> {
          assertThat(fleet.node(0).bean(Payments.class).refund(refund)).isEqualTo("refunded");
          return assertThatExceptionOfType(LockBusyException.class)
              .isThrownBy(() -> fleet.node(1).bean(Payments.class).refund(refund));
        });

    assertThat(locksInRedis("order:7")).isEmpty();
  }

  @Test
  void holderOnTheDefaultLeaseIsToldOfADeletedKeyWithinOneAndAHalfSeconds() {
    String key = freshKey();
    AtomicLong deletedAt = new AtomicLong();
    Locked.Body<Boolean, InterruptedException> longBody =
        () -> {
          redis.commands().del("lock:" + key);
          deletedAt.set(System.nanoTime());
          return new CountDownLatch(1).await(15, SECONDS);
        };

    assertThatExceptionOfType(LockLostException.class)
        .isThrownBy(() -> locked.failFast(key, longBody));

    assertThat(since(deletedAt.get())).isLessThan(Duration.ofMillis(1500));
  }

  @Test
  void interruptForALossDoesNotOutliveABodyThatIgnoresIt() {
    String key = freshKey();
    Locked.Body<Object, RuntimeException> deaf =
        () -> {
          fleet.evict(key);
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
          return "finished";
        };

    assertThatExceptionOfType(LockLostException.class)
        .isThrownBy(() -> locked.shortLease(key, deaf));

    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void bodyThatEndsWithTheInterruptFlagSetReturnsNormallyAndKeepsIt() {
    String key = freshKey();
    Locked.Body<String, RuntimeException> interruptsItself =
        () -> {
          Thread.currentThread().interrupt();
          return "done";
        };

    for (int i = 0; i < 20; i++) {
      assertThat(locked.failFast(key, interruptsItself)).isEqualTo("done");
      assertThat(Thread.interrupted()).isTrue();
      assertThat(locksInRedis(key)).isEmpty();
    }
  }

  @Test
  void callerThatIsAlreadyInterruptedTakesNoLock() {
    String key = freshKey();
    Thread.currentThread().interrupt();

    Throwable refusal = catchThrowable(() -> locked.failFast(key, mustNotRun()));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(refusal).isInstanceOf(LockInterruptedException.class);
    assertThat(locksInRedis(key)).isEmpty();
  }

  @Test
  void renewalThatRacesWithTheReleaseCausesNoLossAndLeavesNoKey() {
    String key = freshKey();
    long firstRenewal = Locked.SHORT_LEASE.dividedBy(4).toNanos();
    LockRuntime runtime = fleet.node(0).bean(LockRuntime.class);
    long lossesBefore = runtime.engine().losses();

    inParallel(
        100,
        thread -> {
          // Between them, the bodies end from 5 ms before the renewal to 5 ms after it.
          Locked.Body<Object, RuntimeException> body =
              () -> {
                LockSupport.parkNanos(firstRenewal + (thread - 50) * 100_000L);
                return null;
              };
          for (int i = 0; i < 3; i++) {
            locked.shortLease(key + thread, body);
          }
        });

    assertThat(runtime.engine().losses()).isEqualTo(lossesBefore);
    assertThat(locksInRedis(key)).isEmpty();
  }

  @Test
  void currentLockExistsOnlyInsideACallAndOnlyThatCallFreesIt() {
    String key = freshKey();
    DistributedLocks locks = fleet.locks(0);

    locked.failFast(
        key,
        () -> {
          locks.current().close();
          return assertThat(locksInRedis(key)).containsExactly(key);
        });

    assertThatIllegalStateException().isThrownBy(locks::current);
  }
}
