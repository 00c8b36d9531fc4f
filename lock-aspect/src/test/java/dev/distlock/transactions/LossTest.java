package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** The rarer ways in which a loss meets a transaction. */
class LossTest extends TransactionFixture {

  static class Orders {
    /** Makes Spring create the proxy early. */
    @Autowired Orders self;

    @Transactional
    @DistributedLock(key = "#key")
    public void place(String key, Work work) throws Exception {
      work.run();
    }

    @DistributedLock(key = "#key", interruptOnLoss = false)
    public void process(String key, Work work) throws Exception {
      work.run();
    }

    @Transactional
    public void process(Work work) throws Exception {
      work.run();
    }

    @Transactional
    @DistributedLock(key = "#key")
    public CompletableFuture<String> submit(String key, CompletableFuture<String> work) {
      return work;
    }
  }

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class, Orders.class);

  LossTest() {
    super(APP);
  }

  @Test
  void callerThatSwallowsTheLossCannotCommit() {
    Work losing =
        () -> {
          increment();
          loseNoticed();
        };

    assertLostAndRolledBack(() -> calls.transaction(swallowing(() -> calls.locked(key, losing))));
  }

  @Test
  void callerThatSwallowsTheLossCannotCommitEvenAfterOptingOut() {
    Work call = () -> calls.optingOut(key, this::incrementAndLoseUnnoticed);

    assertLostAndRolledBack(() -> calls.transaction(swallowing(call)));
  }

  @Test
  void bodyThatSwallowsARefusedCommitFailsDespiteAnEarlierOne() {
    Work batch =
        () -> {
          calls.transaction(this::increment);
          swallowing(
                  () -> calls.transaction(() -> calls.locked(key, this::incrementAndLoseUnnoticed)))
              .run();
        };

    assertThatThrownBy(() -> calls.locked(key, batch)).isInstanceOf(LockLostException.class);
    assertCommittedAndFree(1);
  }

  @Test
  void checkedExceptionDoesNotCommitAfterALossAndIsItsCause() {
    LockLostException lost =
        assertLostAndRolledBack(() -> calls.lockedTransaction(key, this::loseAndThrowChecked));

    assertThat(lost.bodyFinished()).isFalse();
    assertThat(lost).cause().isInstanceOf(IOException.class);
  }

  @Test
  void checkedExceptionIsTheCauseWhenTheCallersCommitIsRefused() {
    Work call = () -> calls.transaction(() -> calls.locked(key, this::loseAndThrowChecked));

    assertThat(assertLostAndRolledBack(call)).cause().isInstanceOf(IOException.class);
  }

  @Test
  void checkedExceptionIsSuppressedWhenTheKeyOfAnEarlierCallRefusesTheCommit() {
    Work body =
        () -> {
          calls.locked(key, this::increment);
          loseAndThrowChecked();
        };

    LockLostException lost =
        assertLostAndRolledBack(() -> calls.lockedTransaction(LockedApp.newKey(), body));

    assertThat(lost.getSuppressed()).singleElement().isInstanceOf(IOException.class);
  }

  private void loseAndThrowChecked() throws IOException {
    incrementAndLoseUnnoticed();
    throw new IOException("thrown by the test");
  }

  @Test
  void earlierCommitDoesNotExcuseALossThatIsNoticedWhileTheBodyRuns() {
    Orders orders = app.bean(Orders.class);
    Work body =
        () -> {
          // An overload: its transaction has the locked method's name.
          orders.process(this::increment);
          loseNoticed();
        };

    assertThatThrownBy(() -> orders.process(key, body)).isInstanceOf(LockLostException.class);
    assertCommittedAndFree(1);
  }

  @Test
  void lossDuringTheOwnCommitOfABeanThatInjectsItselfFailsNothing() throws Exception {
    database.duringCommit(this::loseNoticed);

    app.bean(Orders.class).place(key, this::increment);

    assertCommittedAndFree(1);
  }

  @Test
  void methodsOwnCommitDoesNotExcuseALossWhileItsFutureRuns() {
    CompletableFuture<String> work = new CompletableFuture<>();
    CompletableFuture<String> result = app.bean(Orders.class).submit(key, work);

    app.delete(key);

    assertThat(result)
        .failsWithin(LockedApp.PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .withCauseInstanceOf(LockLostException.class);
    work.complete("late");
  }

  @Test
  void lostSharedLockRollsBack() {
    assertLostAndRolledBack(
        () -> calls.transaction(() -> calls.shared(key, this::incrementAndLoseUnnoticed)));
  }

  @Test
  void lostHandleRollsBackEvenUnderAManagerThatIsNoBean() {
    var unknown = new TransactionTemplate(new JdbcTransactionManager(database));

    assertLostAndRolledBack(
        () ->
            unknown.executeWithoutResult(
                status -> {
                  app.locks().acquire(key, Duration.ZERO).close();
                  incrementAndLoseUnnoticed();
                }));
  }

  @Test
  void lossDuringTheCallersCommitFailsNothing() throws Exception {
    database.duringCommit(() -> app.delete(key));

    calls.transaction(() -> calls.locked(key, this::increment));

    assertCommittedAndFree(1);
  }

  @Test
  void innerCommitExcusesALossThatOnlyTheReleaseFinds() throws Exception {
    calls.locked(
        key,
        () -> {
          calls.transaction(this::increment);
          app.delete(key);
        });

    assertCommittedAndFree(1);
  }

  @Test
  void readOnlyCommitDoesNotExcuseALaterLoss() {
    template.setReadOnly(true);

    assertLostAndRolledBack(
        () ->
            calls.locked(
                key,
                () -> {
                  template.executeWithoutResult(status -> {});
                  app.delete(key);
                }));
  }

  @Test
  void outerCallIsStillInterruptedAfterAnInnerOneHasLostItsLockToo() {
    String innerKey = LockedApp.newKey();
    Work outer =
        () -> {
          LockHandle outerLock = app.locks().current();
          Work inner =
              () -> {
                app.delete(innerKey);
                assertThatThrownBy(new CountDownLatch(1)::await)
                    .isInstanceOf(InterruptedException.class);
                app.delete(key);
                // As if the first interrupt were still pending when the second loss is noticed.
                Thread.currentThread().interrupt();
                awaitLoss(outerLock);
              };
          swallowing(() -> calls.locked(innerKey, inner)).run();
          new CountDownLatch(1).await();
        };

    assertThat(assertLostAndRolledBack(() -> calls.locked(key, outer)))
        .hasCauseInstanceOf(InterruptedException.class);
  }

  private static Work swallowing(Work call) {
    return () -> assertThatThrownBy(call::run).isInstanceOf(LockLostException.class);
  }
}
