package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One key, and a counter of the same name. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class TransactionFixture {

  final LockedApp app;
  final Calls calls;
  final Database database;
  final TransactionTemplate template;
  final String key = LockedApp.newKey();

  TransactionFixture(LockedApp app) {
    this.app = app;
    calls = app.bean(Calls.class);
    database = app.bean(Database.class);
    template = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
  }

  @AfterEach
  void stopObserving() {
    database.observe(step -> {});
  }

  void increment() {
    app.bean(Counters.class).increment(key);
  }

  /** Only a confirmation can know of this loss in time. */
  void incrementAndLoseUnnoticed() {
    increment();
    app.delete(key);
  }

  void loseNoticed() {
    app.delete(key);
    awaitLoss(app.locks().current());
  }

  /** Waits on another thread, so as to leave this one's interrupt flag alone. */
  static void awaitLoss(LockHandle lock) {
    CompletableFuture.runAsync(() -> LockedApp.until(() -> !lock.isHeld())).join();
  }

  void assertCommittedAndFree(int amount) {
    assertThat(database.committed(key)).as("committed").isEqualTo(amount);
    assertThat(app.isLocked(key)).as("locked").isFalse();
  }

  LockLostException assertLostAndRolledBack(Work call) {
    Throwable thrown = catchThrowable(call::run);
    assertThat(Thread.interrupted()).as("interrupt flag").isFalse();
    assertCommittedAndFree(0);
    assertThat(thrown).isInstanceOf(LockLostException.class);
    return (LockLostException) thrown;
  }
}
