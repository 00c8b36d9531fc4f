package dev.distlock.contract;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.SHORT_LEASE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.support.Locked;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

interface LeaseContract extends Topic {

  @Test
  default void holdersThatOutlastTheirLeaseAreRenewed() {
    String written = freshKey();
    String read = freshKey();
    LockOptions reader = SHARED.withLeaseTime(SHORT_LEASE);
    try (LockHandle first = fleet().acquire(A, read, reader);
        LockHandle second = fleet().acquire(B, read, reader)) {
      Locked.Body<Boolean, RuntimeException> longBody =
          () -> {
            eventually()
                .during(SHORT_LEASE.plusMillis(200))
                .untilAsserted(() -> assertTaken(written, read));
            return fleet().locks(A).current().isHeld();
          };

      assertThat(fleet().locked(A).shortLease(written, longBody)).isTrue();
      assertThat(List.of(first, second)).allMatch(LockHandle::isHeld);
    }
    assertFree(written, read);
  }

  @Test
  default void lossInterruptsTheBodyAndFailsTheCall() {
    String key = freshKey();
    Locked.Body<Boolean, InterruptedException> blocked =
        () -> {
          fleet().evict(key);
          return new CountDownLatch(1).await(PATIENCE.toSeconds(), SECONDS);
        };

    LockLostException lost =
        catchThrowableOfType(
            LockLostException.class, () -> fleet().locked(A).shortLease(key, blocked));

    assertThat(lost).hasCauseInstanceOf(InterruptedException.class);
    assertThat(lost.key()).isEqualTo(key);
    assertThat(lost.bodyFinished()).isFalse();
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  default void withoutInterruptOnLossTheBodyFinishesAndThenTheCallFails() {
    String key = freshKey();
    Locked.Body<Object, RuntimeException> outlastsItsLock =
        () -> {
          fleet().evict(key);
          eventually().until(() -> !fleet().locks(A).current().isHeld());
          assertThat(Thread.interrupted()).isFalse();
          return "finished";
        };

    assertThatThrownBy(() -> fleet().locked(A).undisturbed(key, outlastsItsLock))
        .isInstanceOfSatisfying(
            LockLostException.class, lost -> assertThat(lost.bodyFinished()).isTrue())
        .hasNoCause();
  }

  @Test
  default void formerHolderCannotFreeItsSuccessorsLock() {
    String key = freshKey();
    LockHandle former = fleet().hold(A, key);
    fleet().evict(key);

    try (LockHandle successor = fleet().locks(B).acquire(key, PATIENCE)) {
      assertThatExceptionOfType(LockLostException.class).isThrownBy(former::close);
      assertBusy(A, key, EXCLUSIVE);
      assertThat(successor.isHeld()).isTrue();
    }
  }

  @Test
  default void formerHolderCannotRenewItsSuccessorsLock() {
    String key = freshKey();
    LockHandle former = fleet().acquire(A, key, EXCLUSIVE.withLeaseTime(SHORT_LEASE));
    fleet().evict(key);

    try (LockHandle successor = fleet().locks(B).acquire(key, PATIENCE)) {
      eventually().until(() -> !former.isHeld());

      assertThat(fleet().inspect(key).orElseThrow().millisLeft())
          .isGreaterThan(SHORT_LEASE.toMillis());
      assertThat(successor.isHeld()).isTrue();
    }
  }

  @Test
  default void everySharedHolderLearnsOfALoss() {
    String key = freshKey();
    LockOptions reader = SHARED.withLeaseTime(SHORT_LEASE);
    List<LockHandle> readers =
        List.of(fleet().acquire(A, key, reader), fleet().acquire(B, key, reader));

    fleet().evict(key);

    // A new reader brings the key back, but not the old readers' places.
    try (LockHandle newcomer = fleet().acquire(B, key, SHARED)) {
      eventually().until(() -> readers.stream().noneMatch(LockHandle::isHeld));
      for (LockHandle lost : readers) {
        assertThatExceptionOfType(LockLostException.class).isThrownBy(lost::close);
      }
      assertTaken(newcomer.key());
    }
  }
}
