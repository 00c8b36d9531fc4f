package dev.distlock.transactions;

import static dev.distlock.async.LockedApp.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.support.Background;
import io.lettuce.core.KillArgs;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Redis stays up, but drops the library's connection just before the work ends. */
class DroppedConnectionTest extends TransactionFixture {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class);

  DroppedConnectionTest() {
    super(APP);
  }

  private void dropConnections() {
    app.redis().commands().clientKill(KillArgs.Builder.typeNormal().skipme());
  }

  private void loseKeyAndConnection() {
    app.occupy(key);
    dropConnections();
  }

  @RepeatedTest(5)
  void transactionRollsBackIfAnotherHolderHasTheKey() {
    Work work =
        () -> {
          increment();
          loseKeyAndConnection();
        };

    assertThatThrownBy(() -> calls.lockedTransaction(key, work))
        .isInstanceOf(LockLostException.class);
    assertThat(database.committed(key)).isZero();
  }

  /** A release that is written before the drop is seen may have run, and so proves nothing. */
  @Test
  void plainMethodFailsIfAnotherHolderHasTheKeyAndTheFirstReleaseWasNeverSent() {
    Work work =
        () -> {
          app.redis().commands().configSet("maxclients", "1");
          long before = rejectedConnections();
          loseKeyAndConnection();
          Background<?> other =
              Background.start(
                  Executors.callable(
                      () -> app.locks().tryAcquire(LockedApp.newKey()).orElseThrow().close()));
          until(() -> rejectedConnections() > before);
          long known = rejectedConnections();
          Background.start(
              () -> {
                until(() -> rejectedConnections() > known + 1);
                app.redis().commands().configSet("maxclients", "1000");
                other.result();
                return null;
              });
        };

    assertThatThrownBy(() -> calls.locked(key, work)).isInstanceOf(LockLostException.class);
  }

  private long rejectedConnections() {
    return Long.parseLong(app.redis().info("rejected_connections"));
  }

  @Test
  void transactionCommitsIfTheKeyIsStillItsOwn() throws Exception {
    calls.lockedTransaction(
        key,
        () -> {
          increment();
          dropConnections();
        });

    assertCommittedAndFree(1);
  }
}
