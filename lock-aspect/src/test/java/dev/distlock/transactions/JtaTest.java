package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import com.atomikos.icatch.jta.UserTransactionManager;
import com.atomikos.jdbc.AtomikosDataSourceBean;
import dev.distlock.async.LockedApp;
import jakarta.transaction.UserTransaction;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.jta.JtaTransactionManager;

/** The caller begins a transaction on Atomikos, without Spring. */
class JtaTest extends CallersTransactionContract {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jta.class);

  @EnableTransactionManagement
  @Import({Database.class, Calls.class})
  static class Jta {
    @Bean(initMethod = "init")
    UserTransactionManager atomikos() {
      System.setProperty("com.atomikos.icatch.enable_logging", "false");
      System.setProperty("com.atomikos.icatch.registered", "true");
      return new UserTransactionManager();
    }

    @Bean
    JtaTransactionManager transactionManager(UserTransactionManager atomikos) {
      return new JtaTransactionManager(atomikos, atomikos);
    }

    @Bean
    AtomikosDataSourceBean enlisted(Database database, UserTransactionManager started) {
      var h2 = new JdbcDataSource();
      h2.setURL(database.url());
      var pool = new AtomikosDataSourceBean();
      pool.setUniqueResourceName("counters");
      pool.setXaDataSource(h2);
      pool.setMaxPoolSize(8);
      return pool;
    }
  }

  JtaTest() {
    super(APP);
  }

  @Override
  void inCallersTransaction(Work work) throws Exception {
    UserTransaction transaction = app.bean(UserTransactionManager.class);
    transaction.begin();
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      transaction.rollback();
      throw e;
    }
    transaction.commit();
  }

  @Override
  void inNewTransaction(Work work) throws Exception {
    calls.newTransaction(work);
  }

  @Override
  JdbcTemplate sql() {
    return new JdbcTemplate(app.bean(AtomikosDataSourceBean.class));
  }

  @Override
  void waiting(Work work) throws Exception {
    calls.lockedTransaction(key, work);
  }

  @Test
  void keyOutlastsEachSpringMethodThatJoins() throws Exception {
    inCallersTransaction(
        () -> {
          calls.transaction(() -> locked(this::increment));
          calls.transaction(() -> locked(this::increment));
          assertThat(app.isLocked(key)).isTrue();
        });
    assertThat(committed()).isEqualTo(2);
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void transactionThatSpringBeganKeepsItsKeyToo() throws Exception {
    calls.transaction(
        () -> {
          locked(this::increment);
          assertThat(app.isLocked(key)).isTrue();
        });
    assertThat(committed()).isOne();
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void transactionThatIsMarkedForRollbackCanStillLock() throws Exception {
    UserTransaction transaction = app.bean(UserTransactionManager.class);
    transaction.begin();
    transaction.setRollbackOnly();
    locked(() -> assertThat(app.isLocked(key)).isTrue());
    transaction.rollback();
    assertThat(app.isLocked(key)).isFalse();
  }
}
