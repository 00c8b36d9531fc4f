package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockBusyException;
import dev.distlock.async.LockedApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The lock is taken in another manager's transaction, which ends before the caller's. */
class NestedManagersTest extends CallersTransactionContract {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class, OtherManager.class);

  static class OtherManager {
    @Bean(defaultCandidate = false)
    Other other() {
      return new Other();
    }
  }

  @SuppressWarnings("serial")
  static class Other extends JdbcTransactionManager {
    Other() {
      super(new DriverManagerDataSource(Database.newH2()));
    }
  }

  NestedManagersTest() {
    super(APP);
  }

  @Override
  void inCallersTransaction(Work work) throws Exception {
    calls.transaction(work);
  }

  @Override
  void inNewTransaction(Work work) throws Exception {
    calls.newTransaction(work);
  }

  @Override
  JdbcTemplate sql() {
    return new JdbcTemplate(app.bean(Database.class));
  }

  @Override
  void locked(Work work) {
    inOther(TransactionTemplate.PROPAGATION_REQUIRED, () -> calls.locked(key, work));
  }

  @Override
  void waiting(Work work) {
    inOther(TransactionTemplate.PROPAGATION_REQUIRED, () -> calls.waiting(key, work));
  }

  @Test
  void keyIsBusyIfASuspendedTransactionKeepsItBesideAnOpenOne() throws Exception {
    Work again =
        () ->
            assertThatThrownBy(() -> calls.locked(key, () -> {}))
                .isInstanceOf(LockBusyException.class);
    calls.transaction(
        () ->
            inOther(
                TransactionTemplate.PROPAGATION_REQUIRED,
                () -> {
                  calls.locked(key, this::increment);
                  inOther(TransactionTemplate.PROPAGATION_REQUIRES_NEW, again);
                }));
    assertThat(committed()).isOne();
  }

  private void inOther(int propagation, Work work) {
    PlatformTransactionManager manager = app.bean(Other.class);
    var template = new TransactionTemplate(manager);
    template.setPropagationBehavior(propagation);
    template.executeWithoutResult(status -> Work.unchecked(work));
  }
}
