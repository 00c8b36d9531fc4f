package dev.distlock.reads;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.reads.Model.Numbers;
import dev.distlock.support.Background;
import dev.distlock.transactions.Postgres;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.transaction.support.TransactionTemplate;

/** With JDBC batching. */
@Tag("matrix")
class PostgresStaleWriteTest extends StaleWriteContract {

  @AutoClose private Postgres server;
  private Shop onPostgres;

  @BeforeAll
  void start() throws Exception {
    assumeTrue(Postgres.findPrograms().isPresent(), "PostgreSQL is not installed");
    server = new Postgres(Postgres.findPrograms().orElseThrow());
    onPostgres = new Shop(server.url(), "spring.jpa.properties.hibernate.jdbc.batch_size=20");
  }

  @AfterAll
  void stop() {
    if (onPostgres != null) {
      onPostgres.close();
    }
  }

  @Override
  Shop shop() {
    return onPostgres;
  }

  @Test
  void checkDoesNotWaitForATransactionThatHasInsertedAChild() throws SQLException {
    try (Connection other = DriverManager.getConnection(server.url());
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      // The lock that a foreign key takes on its parent.
      statement.execute("select 1 from stock for key share");

      Background.inParallel(
          1,
          thread ->
              shop.inView(
                  () -> {
                    shop.entities.find(Stock.class, sku);
                    shop.stock.take(sku);
                  }));
    }
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  /** The other transaction locks the two rows in the order of the UPDATEs, as it should. */
  @Test
  void checkDoesNotOvertakeAnUpdateThatWaitsInABatch() throws SQLException {
    String first = shop.newStock(5);
    Runnable request =
        () -> {
          shop.entities.find(Stock.class, first).note = "changes no number";
          shop.entities.find(Stock.class, sku);
          shop.stock.take(sku);
        };
    try (Connection other = DriverManager.getConnection(server.url());
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      statement.execute("select 1 from stock where sku = '" + first + "' for update");
      Background<Object> flushing =
          Background.start(Executors.callable(() -> shop.inTransaction(request)));
      String blocked = "select count(*) from pg_locks where not granted";
      eventually().until(() -> shop.jdbc.queryForObject(blocked, int.class) > 0);

      statement.execute("select 1 from stock where sku = '" + sku + "' for update nowait");

      other.commit();
      flushing.result();
    }
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void columnWithNoPrecisionIsComparedExactly() {
    shop.jdbc.execute("alter table numbers alter fee type numeric");
    try {
      var saved = new Numbers();
      saved.fee = new BigDecimal("10.5");
      withLoaded(
          shop.save(saved),
          numbers -> {
            shop.elsewhere("update numbers set fee = 10 where id = ?", numbers.id);
            assertThatThrownBy(
                    () ->
                        shop.stock.lockedAndTransactional(sku, () -> numbers.fee = BigDecimal.ONE))
                .isInstanceOf(OptimisticLockingFailureException.class);
          });
    } finally {
      shop.jdbc.execute("alter table numbers alter fee type numeric(10, 2)");
    }
  }

  @Test
  void workInAnAbortedTransactionStillGetsItsLock() {
    List<String> ran = new ArrayList<>();
    shop.bean(TransactionTemplate.class)
        .executeWithoutResult(
            status -> {
              shop.entities.find(Stock.class, sku);
              assertThatThrownBy(() -> shop.jdbc.execute("select 1 / 0"))
                  .isInstanceOf(DataAccessException.class);
              status.setRollbackOnly();
              shop.stock.locked(sku, () -> ran.add("compensation"));
            });
    assertThat(ran).containsExactly("compensation");
  }
}
