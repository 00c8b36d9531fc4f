package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLockException;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A lock that is taken inside a caller's transaction. */
class RetentionTest extends TransactionFixture {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class);

  RetentionTest() {
    super(APP);
  }

  @Test
  void transactionReentersItsLockWhileOthersFindItBusy() throws Exception {
    List<Long> tokens = new ArrayList<>();
    Work noteToken = () -> tokens.add(app.locks().current().fencingToken());

    calls.transaction(
        () -> {
          calls.locked(key, noteToken);
          assertThat(CompletableFuture.supplyAsync(() -> app.locks().tryAcquire(key)).join())
              .isEmpty();
          calls.locked(key, noteToken);
        });
    calls.transaction(() -> calls.locked(key, noteToken));

    assertThat(tokens.get(1)).isEqualTo(tokens.get(0)).isLessThan(tokens.get(2));
  }

  @Test
  void anotherApplicationOnTheSameThreadDoesNotReenter() throws Exception {
    try (LockNode other = app.startNode(Map.of())) {
      calls.transaction(
          () -> {
            calls.locked(key, () -> {});
            assertThat(other.locks().tryAcquire(key)).isEmpty();
          });
    }
  }

  @Test
  void newTransactionCannotEnterALockThatTheSuspendedOneRetains() throws Exception {
    calls.transaction(
        () -> {
          calls.locked(key, this::increment);
          assertThatThrownBy(() -> calls.newTransaction(() -> calls.locked(key, this::increment)))
              .isInstanceOf(LockBusyException.class);
        });

    assertCommittedAndFree(1);
  }

  @Test
  void newTransactionReentersALockOnTheCallStack() throws Exception {
    calls.lockedTransaction(
        key, () -> calls.newTransaction(() -> calls.locked(key, this::increment)));

    assertCommittedAndFree(1);
  }

  @Test
  void optingOutReleasesWhenTheMethodReturns() throws Exception {
    calls.transaction(
        () -> {
          calls.optingOut(key, this::increment);
          assertCommittedAndFree(0);
        });

    assertCommittedAndFree(1);
  }

  @Test
  void optingOutDoesNotFreeALockThatTheTransactionAlreadyRetains() throws Exception {
    calls.transaction(
        () -> {
          calls.locked(key, this::increment);
          calls.optingOut(key, this::increment);
          assertThat(app.isLocked(key)).isTrue();
        });

    assertCommittedAndFree(2);
  }

  @Test
  void templateKeepsAClosedHandleUntilItEndsAndMayAcquireItAgain() {
    template.executeWithoutResult(
        status -> {
          LockHandle first = app.locks().acquire(key, Duration.ZERO);
          assertThat(app.locks().tryAcquire(key)).as("while the first is open").isEmpty();
          first.close();
          assertThat(app.isLocked(key)).isTrue();
          app.locks().acquire(key, Duration.ZERO).close();
          increment();
        });

    assertCommittedAndFree(1);
  }

  @Test
  void handleThatIsStillOpenOutlivesItsTransaction() {
    LockHandle handle = template.execute(status -> app.locks().acquire(key, Duration.ZERO));

    assertThat(app.isLocked(key)).isTrue();
    handle.close();
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void handleCanOptOut() {
    LockOptions optingOut = LockOptions.defaults().withUntilTransactionEnds(false);

    template.executeWithoutResult(
        status -> {
          app.locks().acquire(List.of(key), optingOut).close();
          assertThat(app.isLocked(key)).isFalse();
        });
  }

  @Test
  void sharedLockIsRetainedBesideOtherReadersAndCannotBeUpgraded() throws Exception {
    Runnable elsewhere =
        () -> {
          app.locks().acquire(List.of(key), LockOptions.defaults().shared()).close();
          assertThat(app.locks().tryAcquire(key)).isEmpty();
        };

    calls.transaction(
        () -> {
          calls.shared(key, () -> {});
          CompletableFuture.runAsync(elsewhere).join();
          calls.shared(key, () -> {});
          assertThatThrownBy(() -> calls.waiting(key, this::increment))
              .isExactlyInstanceOf(DistributedLockException.class)
              .hasMessageContaining("would deadlock");
        });

    assertCommittedAndFree(0);
  }

  @Test
  void commitThatFailsFreesTheLock() {
    RuntimeException failure = new IllegalStateException();
    database.duringCommit(
        () -> {
          throw failure;
        });

    assertThatThrownBy(() -> calls.transaction(() -> calls.locked(key, this::increment)))
        .isSameAs(failure);
    assertCommittedAndFree(0);
  }
}
