package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.DistributedLockException;
import dev.distlock.LockHandle;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
    "loaded-in-transaction, 412, 1000",
    "any-row-first-read-committed, 200, 800",
    "untouched-transaction, 200, 800",
    "loaded-first, 200, 800",
    "twice, 200, 600"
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
  void bodyThatReadsFailsAndIsRolledBackThoughTheCallerCatchesThat() {
    assertRefused(
        () -> afterARead(() -> assertRefused(() -> shop.stock.locked(sku, this::takeOne))));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void bodyThatReadsAndThrowsIsRolledBackThoughTheCallerCatchesThat() {
    assertRefused(() -> afterARead(() -> failAfter(this::takeOne)));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void bodyThatOnlyThrowsIsNotBlamedForTheCallersLaterReads() {
    afterARead(
        () -> {
          failAfter(() -> {});
          takeOne();
        });
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void readUnderAHandleFailsAtItsClose() {
    assertRefused(
        () ->
            afterARead(
                () -> {
                  LockHandle lock = shop.locks.acquire(sku, Duration.ZERO);
                  takeOne();
                  assertRefused(lock::close);
                }));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void readUnderAHandleThatIsStillOpenFailsTheCommit() {
    List<LockHandle> open = new ArrayList<>();
    assertRefused(
        () ->
            afterARead(
                () -> {
                  open.add(shop.locks.acquire(sku, Duration.ZERO));
                  takeOne();
                }));
    open.get(0).close();
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void readsThatNeverReachTheDatabaseCountToo() {
    Shop.StockMapper mapper = shop.bean(Shop.StockMapper.class);
    List<Consumer<Stock>> bodies =
        List.of(
            stock -> stock.units--,
            stock -> shop.entities.find(Stock.class, sku),
            stock -> mapper.units(sku));
    for (Consumer<Stock> body : bodies) {
      assertRefused(
          () ->
              shop.inTransaction(
                  () -> {
                    mapper.units(sku);
                    Stock stock = shop.entities.find(Stock.class, sku);
                    shop.stock.locked(sku, () -> body.accept(stock));
                  }));
    }
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void bodyThatLeavesTheDatabaseAloneGoesAheadThoughItTakesAnotherLock() {
    shop.inTransaction(
        () -> {
          shop.entities.find(Stock.class, sku).note = "pending";
          shop.stock.locked(sku, shop::lock);
          shop.entities.flush();
          takeOne();
        });
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void bodyThatOnlyWritesGoesAhead() {
    afterARead(
        () ->
            shop.stock.locked(
                sku,
                () -> shop.jdbc.update("update stock set units = units - 1 where sku = ?", sku)));
    assertThat(shop.units(sku)).isEqualTo(999);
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
  void refreshBetweenTransactionsLeavesNoSnapshotBehind() {
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.lock();
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void queryBetweenTransactionsLeavesNoSnapshotBehind() {
    shop.inView(
        () -> {
          shop.entities.createQuery("select count(*) from Stock").getSingleResult();
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.stock.take(sku);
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

  private void failAfter(Runnable work) {
    assertThatThrownBy(
            () ->
                shop.stock.locked(
                    sku,
                    () -> {
                      work.run();
                      throw new IllegalStateException("the body's own");
                    }))
        .hasMessage("the body's own");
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
        .hasMessageContainingAll("outside the transaction", "READ_COMMITTED", "freshReads = false");
  }
}
