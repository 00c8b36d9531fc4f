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
import java.util.function.Consumer;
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
      awaitBlocked();

      statement.execute("select 1 from stock where sku = '" + sku + "' for update nowait");

      other.commit();
      flushing.result();
    }
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  /** The other transaction has inserted a child, and then updates the parent. */
  @Test
  void checkTakesTheLockOfAnUpdateThatChangesAUniqueColumn() throws SQLException {
    shop.jdbc.execute("create unique index on article (slug)");
    Model.Article saved = shop.save(new Model.Article());
    Consumer<Model.Article> rename =
        article ->
            shop.stock.lockedAndTransactional(
                sku,
                () -> {
                  article.units++;
                  article.slug = "new";
                });
    try (Connection other = DriverManager.getConnection(server.url());
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      statement.execute("select 1 from article for key share");
      Background<Object> renaming =
          Background.start(Executors.callable(() -> withLoaded(saved, rename)));
      awaitBlocked();

      statement.execute("select 1 from article for no key update nowait");

      other.commit();
      renaming.result();
    }
    assertThat(shop.jdbc.queryForList("select units from article", int.class)).containsExactly(1);
  }

  @Test
  void entityOnAViewThatRefusesRowLocksIsWritten() {
    shop.jdbc.execute(
        """
        alter table listed rename to listed_rows;
        create view listed as select id, max(units) units from listed_rows group by id;
        create rule store as on update to listed
          do instead update listed_rows set units = new.units where id = new.id;
        insert into listed_rows (id, units) values (1, 5)
        """);
    shop.inView(() -> addOne(shop.entities.find(Model.Listed.class, 1L)));
    assertThat(shop.jdbc.queryForList("select units from listed", int.class)).containsExactly(6);
  }

  @Test
  void methodThatNeedsNoDatabaseRunsThoughTheConnectionHasDied() {
    List<String> ran = new ArrayList<>();
    Runnable failing =
        () -> {
          assertThatThrownBy(
                  () -> shop.jdbc.execute("select pg_terminate_backend(pg_backend_pid())"))
              .isInstanceOf(DataAccessException.class);
          shop.stock.locked(sku, () -> ran.add("refund"));
        };
    assertThatThrownBy(() -> shop.inTransaction(failing));
    assertThat(ran).containsExactly("refund");
  }

  private void awaitBlocked() {
    String blocked = "select count(*) from pg_locks where not granted";
    eventually().until(() -> shop.jdbc.queryForObject(blocked, int.class) > 0);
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
