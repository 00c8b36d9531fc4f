package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.DistributedLockException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** MariaDB at its default isolation, REPEATABLE READ. */
@Tag("matrix")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SnapshotContract {

  private final String driver;
  private final String[] properties;
  private MariaDb server;

  Shop shop;
  String sku;

  SnapshotContract(String driver, String... properties) {
    this.driver = driver;
    this.properties = properties;
  }

  @BeforeAll
  void start() throws IOException {
    assumeTrue(MariaDb.isInstalled(), "MariaDB is not installed");
    server = new MariaDb();
    shop = new Shop(server.url(driver), properties);
  }

  @AfterAll
  void stop() throws IOException {
    try (MariaDb second = server;
        Shop first = shop) {
      // Closes whichever has started.
    }
  }

  @BeforeEach
  void addStock() {
    sku = shop.newStock(1000);
  }

  @ParameterizedTest
  @CsvSource({
    "any-row-first, 412, 1000",
    "any-row-first-read-committed, 200, 800",
    "untouched-transaction, 200, 800",
    "loaded-in-transaction, 412, 1000"
  })
  void eightClientsAreRefusedOrLoseNoUpdate(String request, int status, int left) {
    assertThat(shop.rush("/" + request + "/" + sku)).hasSize(200).containsOnly(status);
    assertThat(shop.units(sku)).isEqualTo(left);
  }

  @Test
  void methodThatJoinsIsRefusedBeforeItsBodyThoughTheKeyIsFree() {
    List<String> ran = new ArrayList<>();
    afterARead(
        () -> assertRefused(() -> shop.stock.lockedAndTransactional(sku, () -> ran.add("body"))));
    assertThat(ran).isEmpty();
    shop.locks.tryAcquire(sku).orElseThrow().close();
  }

  @Test
  void plainMethodAndHandleAreRefusedBeforeTheirWorkAndTheCallerCanGoOn() {
    List<String> ran = new ArrayList<>();
    afterARead(
        () -> {
          assertRefused(() -> shop.stock.locked(sku, () -> ran.add("body")));
          assertRefused(() -> shop.locks.acquire(sku, Duration.ZERO));
          takeOne();
        });
    assertThat(ran).isEmpty();
    assertThat(shop.units(sku)).isEqualTo(999);
    shop.lock(sku);
  }

  @Test
  void checkTakesNoSnapshotAndCommitsNothing() {
    shop.bean(TransactionTemplate.class)
        .executeWithoutResult(
            status -> {
              shop.lock();
              shop.elsewhere("update stock set units = 7 where sku = ?", sku);
              takeOne();
              assertThat(read()).isEqualTo(6);
              assertRefused(shop::lock);
              status.setRollbackOnly();
            });
    assertThat(shop.units(sku)).isEqualTo(7);
  }

  @Test
  void staleEntityOfTheRequestFailsItsUpdate() {
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          assertThatThrownBy(() -> shop.stock.take(sku))
              .isInstanceOf(OptimisticLockingFailureException.class);
        });
    assertThat(shop.units(sku)).isEqualTo(7);
  }

  @Test
  void requiresNewGoesAheadAndReadsAfresh() {
    afterARead(
        () -> {
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.stock.takeInNewTransaction(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void callerThatHasNotReadYetSeesWhatRequiresNewCommits() {
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.inTransaction(
              () -> {
                shop.stock.takeInNewTransaction(sku);
                assertThat(read()).isEqualTo(998);
              });
        });
  }

  @Test
  void keyTakenBeforeTheFirstReadCanBeReentered() {
    shop.inTransaction(
        () -> {
          shop.stock.take(sku);
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(998);
  }

  @Test
  void readOnlyTransactionAndFreshReadsOffGoAhead() {
    var readOnly = new TransactionTemplate(shop.bean(PlatformTransactionManager.class));
    readOnly.setReadOnly(true);
    readOnly.executeWithoutResult(
        status -> {
          read();
          shop.stock.lockedAndTransactional(sku, this::read);
        });
    afterARead(() -> shop.stock.withoutFreshReads(sku, this::takeOne));
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  private void afterARead(Runnable work) {
    shop.inTransaction(
        () -> {
          read();
          work.run();
        });
  }

  private int read() {
    return shop.jdbc.queryForObject("select units from stock where sku = ?", int.class, sku);
  }

  private void takeOne() {
    shop.jdbc.update("update stock set units = ? where sku = ?", read() - 1, sku);
  }

  private static void assertRefused(ThrowingCallable call) {
    assertThatThrownBy(call)
        .isExactlyInstanceOf(DistributedLockException.class)
        .hasMessageContainingAll(
            "outside the transaction", "READ_COMMITTED", "FOR UPDATE", "freshReads = false");
  }
}
