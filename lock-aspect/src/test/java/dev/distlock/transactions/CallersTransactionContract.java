package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.support.Background;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.jdbc.core.JdbcTemplate;

/** A caller's transaction that is not Spring's innermost one still keeps and checks its keys. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class CallersTransactionContract {

  final LockedApp app;
  final Calls calls;
  final String key = LockedApp.newKey();

  CallersTransactionContract(LockedApp app) {
    this.app = app;
    calls = app.bean(Calls.class);
  }

  /** Commits unless the work throws an unchecked exception. */
  abstract void inCallersTransaction(Work work) throws Exception;

  /** Sets the caller's transaction aside, and runs the work in another of the same kind. */
  abstract void inNewTransaction(Work work) throws Exception;

  /** Returns a template whose statements are part of the caller's transaction. */
  abstract JdbcTemplate sql();

  /** Makes a locked call, in whatever stands between it and the caller's transaction. */
  void locked(Work work) throws Exception {
    calls.locked(key, work);
  }

  void waiting(Work work) throws Exception {
    calls.waiting(key, work);
  }

  void increment() {
    List<Integer> read =
        sql().queryForList("select amount from counter where id = ?", Integer.class, key);
    sql()
        .update(
            "merge into counter key (id) values (?, ?)", key, read.isEmpty() ? 1 : read.get(0) + 1);
  }

  int committed() {
    return app.bean(Database.class).committed(key);
  }

  @Test
  void noUpdateIsLost() {
    Background.inParallel(
        4,
        thread -> {
          for (int i = 0; i < 10; i++) {
            Work.unchecked(() -> inCallersTransaction(() -> waiting(this::increment)));
          }
        });
    assertThat(committed()).isEqualTo(40);
  }

  @Test
  void keyIsKeptAndReenteredUntilTheCommit() throws Exception {
    inCallersTransaction(
        () -> {
          locked(this::increment);
          assertThat(app.isLocked(key)).isTrue();
          locked(this::increment);
        });
    assertThat(committed()).isEqualTo(2);
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void rollbackFreesTheKey() {
    assertThatThrownBy(
            () ->
                inCallersTransaction(
                    () -> {
                      locked(this::increment);
                      throw new IllegalStateException("the caller's own");
                    }))
        .hasMessage("the caller's own");
    assertThat(committed()).isZero();
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void lostLockDoesNotCommitAndLeavesTheThreadFitForMore() throws Exception {
    assertThatThrownBy(
            () ->
                inCallersTransaction(
                    () -> {
                      locked(this::increment);
                      app.delete(key);
                    }))
        .hasStackTraceContaining(LockLostException.class.getName());
    assertThat(committed()).isZero();

    inCallersTransaction(() -> locked(this::increment));
    assertThat(committed()).isOne();
  }

  @Test
  void suspendedTransactionKeepsNothingNew() throws Exception {
    inCallersTransaction(
        () -> {
          inNewTransaction(() -> locked(this::increment));
          assertThat(app.isLocked(key)).isFalse();
        });
    assertThat(committed()).isOne();
  }

  @Test
  void keyOfASuspendedTransactionIsBusy() throws Exception {
    inCallersTransaction(
        () -> {
          locked(this::increment);
          inNewTransaction(
              () -> {
                assertThat(sql().queryForList("select * from counter where id = ?", key)).isEmpty();
                assertThatThrownBy(() -> calls.locked(key, () -> {}))
                    .isInstanceOf(LockBusyException.class);
              });
        });
    assertThat(committed()).isOne();
  }
}
