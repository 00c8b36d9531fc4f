package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationAdvisor;
import com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor;
import com.baomidou.dynamic.datasource.tx.DsPropagation;
import dev.distlock.DistributedLock;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.autoconfigure.FreshReadsAutoConfiguration;
import dev.distlock.reads.MariaDb;
import dev.distlock.support.LockNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.jdbc.core.JdbcTemplate;

/** The caller uses baomidou's {@code @DSTransactional}, which Spring knows nothing of. */
class DynamicDataSourceTest extends CallersTransactionContract {

  @RegisterExtension static final LockedApp APP = new LockedApp(Dynamic.class);

  private final Scopes scopes = APP.bean(Scopes.class);

  static class Scopes {
    @DSTransactional
    public void required(Work work) throws Exception {
      work.run();
    }

    @DSTransactional(propagation = DsPropagation.REQUIRES_NEW)
    public void requiresNew(Work work) throws Exception {
      work.run();
    }

    @DSTransactional(rollbackFor = IOException.class)
    public void committingMostFailures(Work work) throws Exception {
      work.run();
    }

    @DSTransactional
    @DistributedLock(key = "#key")
    public void locked(String key, Work work) throws Exception {
      work.run();
    }
  }

  /** The beans that its starter defines. */
  @Import({Database.class, Calls.class, Scopes.class, FreshReadsAutoConfiguration.class})
  static class Dynamic {
    @Bean
    DynamicRoutingDataSource router(Database database) {
      return new DynamicRoutingDataSource(List.of(() -> Map.of("master", database)));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor dynamicTransactionAdvisor() {
      return new DynamicDataSourceAnnotationAdvisor(
          new DynamicLocalTransactionInterceptor(true), DSTransactional.class);
    }
  }

  DynamicDataSourceTest() {
    super(APP);
  }

  @Override
  void inCallersTransaction(Work work) throws Exception {
    scopes.required(work);
  }

  @Override
  void inNewTransaction(Work work) throws Exception {
    scopes.requiresNew(work);
  }

  @Override
  JdbcTemplate sql() {
    return new JdbcTemplate(app.bean(DynamicRoutingDataSource.class));
  }

  @Test
  void lostLockDoesNotCommitWhateverTheRollbackRules() {
    Work losing =
        () -> {
          increment();
          app.delete(key);
        };
    assertThatThrownBy(() -> scopes.locked(key, losing)).isInstanceOf(LockLostException.class);
    assertThatThrownBy(() -> scopes.committingMostFailures(() -> locked(losing)))
        .isInstanceOf(LockLostException.class);
    assertThat(committed()).isZero();
  }

  @Test
  void commitThatFailsFreesTheKey() {
    Database database = app.bean(Database.class);
    database.duringCommit(
        () -> {
          database.observe(step -> {});
          throw new IllegalStateException("the commit fails");
        });
    assertThatThrownBy(() -> inCallersTransaction(() -> locked(this::increment)))
        .hasMessage("the commit fails");
    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  @Tag("matrix")
  void lockInAnOldMariaDbSnapshotIsRefused() throws Exception {
    assumeTrue(MariaDb.isInstalled(), "MariaDB is not installed");
    try (MariaDb server = new MariaDb();
        LockNode node =
            app.startNode(Map.of("database.url", server.url("mariadb")), Dynamic.class)) {
      var sql = new JdbcTemplate(node.bean(DynamicRoutingDataSource.class));
      Work read = () -> sql.queryForList("select * from counter");
      Work readAndWrite =
          () -> {
            read.run();
            sql.update(
                "insert into counter values (?, 1) on duplicate key update amount = amount + 1",
                key);
          };
      Work locked = () -> node.bean(Calls.class).locked(key, readAndWrite);
      Work afterARead =
          () -> {
            read.run();
            assertThatThrownBy(locked::run).hasMessageContaining("REPEATABLE READ");
          };

      node.bean(Scopes.class).required(locked);
      node.bean(Scopes.class).required(afterARead);

      assertThat(node.bean(Database.class).committed(key)).isOne();
    }
  }
}
