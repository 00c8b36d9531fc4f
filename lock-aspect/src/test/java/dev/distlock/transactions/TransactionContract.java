package dev.distlock.transactions;

import static dev.distlock.async.LockedApp.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.async.LockedApp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** What holds with every blocking transaction manager. */
abstract class TransactionContract extends TransactionFixture {

  private final List<String> steps = new ArrayList<>();

  TransactionContract(LockedApp app) {
    super(app);
    database.observe(step -> steps.add(step + (app.isLocked(key) ? " locked" : " free")));
  }

  @Test
  void oneMethodAcquiresBeginsCommitsAndReleasesInThatOrder() throws Exception {
    calls.lockedTransaction(key, this::increment);

    assertThat(steps).containsExactly("begin locked", "commit locked");
    assertCommittedAndFree(1);
  }

  @Test
  void waiterHoldsNoDatabaseConnection() throws Exception {
    LockHandle holder = app.locks().acquire(key, Duration.ZERO);
    var call =
        new FutureTask<>(
            () -> {
              calls.lockedTransaction(key, this::increment);
              return null;
            });
    Thread waiter = new Thread(call);
    waiter.start();
    until(() -> waiter.getState() == Thread.State.WAITING);

    assertThat(database.connectionsInUse()).isZero();
    holder.close();
    call.get();
    assertCommittedAndFree(1);
  }

  @Test
  void callersTransactionKeepsTheLockUntilItHasCommitted() throws Exception {
    calls.transaction(() -> calls.locked(key, this::increment));

    assertThat(steps).containsExactly("begin free", "commit locked");
    assertCommittedAndFree(1);
  }

  @Test
  void callersTransactionKeepsTheLockUntilItHasRolledBack() throws Exception {
    RuntimeException failure = new IllegalStateException();
    Work failing =
        () -> {
          calls.lockedTransaction(key, this::increment);
          throw failure;
        };

    assertThatThrownBy(() -> calls.transaction(failing)).isSameAs(failure);
    assertThat(steps).containsExactly("begin free", "rollback locked");
    assertCommittedAndFree(0);
  }

  @Test
  void templateInsideTheLockCommitsUnderIt() throws Exception {
    calls.locked(key, () -> template.executeWithoutResult(status -> increment()));

    assertThat(steps).containsExactly("begin locked", "commit locked");
    assertCommittedAndFree(1);
  }

  @Test
  void newTransactionReleasesItsOwnLocksAndNotThoseOfTheSuspendedOne() throws Exception {
    String outerKey = LockedApp.newKey();

    calls.transaction(
        () -> {
          calls.locked(outerKey, () -> {});
          calls.newTransaction(() -> calls.locked(key, this::increment));
          assertCommittedAndFree(1);
          assertThat(app.isLocked(outerKey)).isTrue();
          calls.locked(outerKey, () -> {});
        });

    assertThat(app.isLocked(outerKey)).isFalse();
  }

  @Test
  void lossInterruptsTheBodyAndRollsBack() {
    RuntimeException interrupted = new IllegalStateException();
    Work waiting =
        () -> {
          incrementAndLoseUnnoticed();
          assertThatThrownBy(new CountDownLatch(1)::await).isInstanceOf(InterruptedException.class);
          throw interrupted;
        };

    LockLostException lost = assertLostAndRolledBack(() -> calls.lockedTransaction(key, waiting));

    assertThat(lost).cause().isSameAs(interrupted);
    assertThat(lost.bodyFinished()).isFalse();
  }

  @Test
  void keyThatVanishedAMomentAgoRollsBackTheMethodsOwnTransaction() {
    LockLostException lost =
        assertLostAndRolledBack(
            () -> calls.lockedTransaction(key, this::incrementAndLoseUnnoticed));

    assertThat(lost.bodyFinished()).isTrue();
  }

  @Test
  void keyThatVanishedAMomentAgoRollsBackATemplateInsideTheLock() {
    assertLostAndRolledBack(
        () ->
            calls.locked(
                key, () -> template.executeWithoutResult(status -> incrementAndLoseUnnoticed())));
  }

  @Test
  void keyThatVanishedAMomentAgoRollsBackTheCallersTransaction() {
    assertLostAndRolledBack(
        () -> calls.transaction(() -> calls.locked(key, this::incrementAndLoseUnnoticed)));
  }

  @Test
  void lossDuringTheCommitNeitherInterruptsItNorFailsTheCall() throws Exception {
    database.duringCommit(this::loseAndExpectNoInterrupt);

    calls.lockedTransaction(key, this::increment);

    assertThat(Thread.interrupted()).isFalse();
    assertCommittedAndFree(1);
  }

  @Test
  void lossDuringAnInnerCommitInterruptsAfterItAndFailsTheCall() {
    database.duringCommit(this::loseAndExpectNoInterrupt);
    Work body =
        () -> {
          calls.transaction(this::increment);
          assertThat(Thread.currentThread().isInterrupted()).isTrue();
        };

    assertThatThrownBy(() -> calls.locked(key, body))
        .isInstanceOfSatisfying(
            LockLostException.class, lost -> assertThat(lost.bodyFinished()).isTrue());

    assertThat(Thread.interrupted()).isFalse();
    assertCommittedAndFree(1);
  }

  private void loseAndExpectNoInterrupt() {
    loseNoticed();
    // The interrupt would follow the loss on the same I/O thread, so before this round trip ends.
    app.locks()
        .acquire(
            List.of(LockedApp.newKey()), LockOptions.defaults().withUntilTransactionEnds(false))
        .close();
    assertThat(Thread.currentThread().isInterrupted()).as("interrupted in the commit").isFalse();
  }
}
