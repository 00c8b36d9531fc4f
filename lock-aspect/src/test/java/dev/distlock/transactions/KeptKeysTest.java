package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.internal.lifecycle.LockRuntime;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.transaction.annotation.Transactional;

/** Hold limits, several annotations and {@code asLock} inside transactions. */
class KeptKeysTest extends TransactionFixture {

  static class More {
    @DistributedLock(key = "#key", maxHoldTime = "200ms")
    public LockHandle capped(String key, Supplier<LockHandle> body) {
      return body.get();
    }

    @DistributedLock(key = "#kept")
    @DistributedLock(key = "#brief", untilTransactionEnds = false)
    @Transactional
    public void both(String kept, String brief, Work work) throws Exception {
      work.run();
    }
  }

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class, More.class);

  private final More more = APP.bean(More.class);
  private final String other = LockedApp.newKey();

  KeptKeysTest() {
    super(APP);
  }

  @Test
  void transactionThatKeepsAKeyPastItsLimitRollsBack() {
    LockRuntime runtime = app.bean(LockRuntime.class);
    long losses = runtime.engine().losses();

    LockLostException lost =
        assertLostAndRolledBack(
            () ->
                calls.transaction(
                    () -> {
                      more.capped(key, app.locks()::current);
                      increment();
                      LockedApp.until(() -> runtime.engine().losses() > losses);
                    }));

    assertThat(lost).hasMessageContaining("maxHoldTime");
    assertThat(lost.getSuppressed()).hasSize(1);
  }

  @Test
  void commitIsCheckedAgainstEveryAnnotation() {
    assertLostAndRolledBack(() -> more.both(key, other, this::incrementAndLoseUnnoticed));
    assertLostAndRolledBack(() -> more.both(other, key, this::incrementAndLoseUnnoticed));
  }

  @Test
  void transactionKeepsTheKeysWhoseAnnotationSaysSo() throws Exception {
    calls.transaction(
        () -> {
          more.both(key, other, this::increment);
          assertThat(app.isLocked(key)).isTrue();
          assertThat(app.isLocked(other)).isFalse();
        });
    assertCommittedAndFree(1);
  }

  @Test
  void transactionDoesNotKeepTheEarlierKeyOfARefusedCall() throws Exception {
    app.occupy(other);
    calls.transaction(
        () -> {
          assertThatThrownBy(() -> more.both(key, other, this::increment))
              .isInstanceOf(LockBusyException.class);
          app.awaitFree(key);
        });
  }

  @Test
  void refusalListsTheKeysThatTheTransactionKeeps() throws Exception {
    app.occupy(other);
    calls.transaction(
        () -> {
          calls.locked(key, this::increment);
          assertThatThrownBy(() -> calls.locked(other, this::increment))
              .hasMessageContaining("deadlocked")
              .hasStackTraceContaining("The caller keeps '" + key + "'");
        });
  }

  @Test
  void transactionKeepsAThreadsLockThatItsMethodsHaveReentered() throws Exception {
    Lock lock = app.locks().asLock(key);
    calls.transaction(
        () -> {
          assertThat(lock.tryLock()).isTrue();
          calls.locked(key, this::increment);
          lock.unlock();
          assertThat(app.isLocked(key)).isTrue();
          calls.locked(key, this::increment);
        });
    assertCommittedAndFree(2);
  }

  @Test
  void transactionUnderAThreadsLostLockRollsBack() {
    Lock lock = app.locks().asLock(key);
    assertThat(lock.tryLock()).isTrue();

    assertLostAndRolledBack(() -> calls.transaction(this::incrementAndLoseUnnoticed));

    assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
  }
}
