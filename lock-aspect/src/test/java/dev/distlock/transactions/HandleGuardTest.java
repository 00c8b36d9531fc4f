package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.async.LockedApp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Transactions that begin while a handle is open. */
class HandleGuardTest extends TransactionFixture {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class);

  HandleGuardTest() {
    super(APP);
  }

  @Test
  void transactionUnderALostHandleRollsBack() {
    assertLostAndRolledBack(
        () -> {
          try (LockHandle lock = app.locks().acquire(key, Duration.ZERO)) {
            assertThat(lock.isHeld()).isTrue();
            calls.transaction(this::incrementAndLoseUnnoticed);
          }
        });
  }

  @Test
  void everyLaterTransactionRollsBackUntilTheHandleIsClosed() throws Exception {
    LockHandle lock = app.locks().tryAcquire(key).orElseThrow();
    assertLostAndRolledBack(() -> calls.transaction(this::incrementAndLoseUnnoticed));
    assertLostAndRolledBack(() -> calls.transaction(this::increment));
    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);

    calls.transaction(this::increment);

    assertCommittedAndFree(1);
  }

  @Test
  void handleThatAnotherThreadHasUsedLeavesTransactionsAlone() throws Exception {
    LockHandle leader = app.locks().acquire(key, Duration.ZERO);
    CompletableFuture.supplyAsync(leader::isHeld).join();

    assertUnguardedBy(leader);
  }

  @Test
  void handleThatOptsOutLeavesTransactionsAlone() throws Exception {
    LockOptions optingOut = LockOptions.defaults().withUntilTransactionEnds(false);

    assertUnguardedBy(app.locks().acquire(List.of(key), optingOut));
  }

  @Test
  void handleLeavesTheTransactionsOfOtherThreadsAlone() throws Exception {
    assertUnguardedBy(
        CompletableFuture.supplyAsync(() -> app.locks().acquire(key, Duration.ZERO)).join());
  }

  @Test
  void lossThatOnlyTheReleaseFindsDoesNotFailCommittedWork() throws Exception {
    LockHandle lock = app.locks().acquire(key, Duration.ZERO);
    calls.transaction(this::increment);
    app.delete(key);

    lock.close();

    assertCommittedAndFree(1);
  }

  private void assertUnguardedBy(LockHandle lock) throws Exception {
    calls.transaction(this::incrementAndLoseUnnoticed);

    assertThatThrownBy(lock::close).isInstanceOf(LockLostException.class);
    assertCommittedAndFree(1);
  }
}
