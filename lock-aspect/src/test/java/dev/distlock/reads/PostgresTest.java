package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.reads.Model.Everything;
import dev.distlock.transactions.Postgres;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.support.TransactionTemplate;

/** PostgreSQL reorders JSON, aborts at any error, and reads large objects only in a transaction. */
@Tag("matrix")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PostgresTest {

  private Postgres server;
  private Shop shop;

  @BeforeAll
  void start() throws Exception {
    assumeTrue(Postgres.findPrograms().isPresent(), "PostgreSQL is not installed");
    server = new Postgres(Postgres.findPrograms().orElseThrow());
    shop = new Shop(server.url());
  }

  @AfterAll
  void stop() throws Exception {
    try (Postgres second = server;
        Shop first = shop) {
      // Closes whichever has started.
    }
  }

  @Test
  void randomRequestsEndTheSameWithFreshReadsOnAndOff() {
    NoOtherWriterTest.compare(shop);
  }

  @Test
  void entityWithNoTableDoesNotAbortTheTransaction() {
    shop.jdbc.execute("drop table shelf");
    String sku = shop.newStock(10);
    shop.inTransaction(
        () -> {
          shop.entities
              .createNativeQuery("select 1 aisle, 2 place, 3 price", Model.Shelf.class)
              .getResultList();
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(9);
  }

  @Test
  void workInAnAbortedTransactionStillGetsItsLock() {
    String sku = shop.newStock(10);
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

  @Test
  void largeObjectIsRefreshedBetweenTransactions() {
    shop.inView(
        () -> {
          var all = new Everything();
          all.essay = "old";
          shop.save(all);
          shop.elsewhere(() -> shop.entities.find(Everything.class, all.id).essay = "new");
          shop.lock();
          assertThat(all.essay).isEqualTo("new");
        });
  }
}
