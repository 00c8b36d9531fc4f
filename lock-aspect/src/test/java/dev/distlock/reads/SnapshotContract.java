package dev.distlock.reads;

import static java.util.stream.IntStream.range;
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
import org.junit.jupiter.params.provider.ValueSource;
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

  @ParameterizedTest
  @ValueSource(ints = {1, 120})
  void writesThatTheDriverPrecedesWithAQueryOfItsOwnGoAhead(int writes) {
    Shop.StockMapper mapper = shop.bean(Shop.StockMapper.class);
    afterARead(() -> shop.stock.locked(sku, () -> range(0, writes).forEach(i -> mapper.take(sku))));
    assertThat(shop.units(sku)).isEqualTo(1000 - writes);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 120})
  void readIsFoundHoweverManyWritesFollowIt(int writes) {
    Shop.StockMapper mapper = shop.bean(Shop.StockMapper.class);
    Runnable body =
        () -> {
          read();
          range(0, writes).forEach(i -> mapper.take(sku));
        };
    assertRefused(() -> afterARead(() -> shop.stock.locked(sku, body)));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void fetchOfTheNextIdsIsNoRead() {
    List<Model.Customer> saved = range(0, 60).mapToObj(i -> new Model.Customer()).toList();
    afterARead(() -> shop.stock.locked(sku, () -> saved.forEach(shop.entities::persist)));
    assertThat(saved).allMatch(customer -> customer.id != null);
  }

  @Test
  void nothingCommitsUnderTheLockAfterAStaleRead() {
    Runnable body =
        () -> {
          read();
          shop.inNewTransaction(this::takeOne);
        };
    assertRefused(() -> afterARead(() -> shop.stock.locked(sku, body)));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void lookupAfterAnInnerCommitDoesNotSplitTheWork() {
    var order = new Stock();
    order.sku = sku + "-order";
    Runnable body =
        () -> {
          shop.inNewTransaction(this::takeOne);
          read();
          shop.entities.persist(order);
        };
    afterARead(() -> shop.stock.locked(sku, body));
    assertThat(List.of(shop.units(sku), shop.units(order.sku))).containsExactly(999, 0);
  }

  @Test
  void staleOverwriteIsRefusedEvenAfterAnInnerCommit() {
    for (Runnable take :
        List.<Runnable>of(this::takeOne, () -> shop.entities.find(Stock.class, sku).units--)) {
      Runnable body =
          () -> {
            shop.inNewTransaction(() -> shop.newStock(1));
            take.run();
          };
      assertRefused(() -> afterARead(() -> shop.stock.locked(sku, body)));
    }
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @Test
  void callerCanRecordARefusalInANewTransaction() {
    assertRefused(
        () ->
            afterARead(
                () -> {
                  assertRefused(() -> shop.stock.locked(sku, this::read));
                  shop.inNewTransaction(this::takeOne);
                }));
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void refreshForAPlainMethodDoesNotHideWhatThatCommits() {
    Runnable body =
        () -> {
          shop.inNewTransaction(this::takeOne);
          shop.entities.find(Stock.class, sku).units--;
        };
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.inTransaction(() -> shop.stock.locked(sku, body));
        });
    assertThat(shop.units(sku)).isEqualTo(997);
  }

  @Test
  void postponedRefreshRunsBeforeAQuery() {
    String query = "from Stock where sku = :sku";
    Runnable body =
        () ->
            shop.entities
                .createQuery(query, Stock.class)
                .setParameter("sku", sku)
                .getSingleResult()
                .units--;
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.inTransaction(() -> shop.stock.locked(sku, body));
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void postponedRefreshStillStopsAStaleWrite() {
    shop.inView(
        () -> {
          // Without auto-commit, a find outside a transaction would take the next one's snapshot.
          shop.inTransaction(() -> shop.entities.find(Stock.class, sku));
          Stock stock = shop.entities.find(Stock.class, sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          assertThatThrownBy(
                  () -> shop.inTransaction(() -> shop.stock.locked(sku, () -> stock.units--)))
              .hasStackTraceContaining("cannot refresh Stock.units");
        });
    assertThat(shop.units(sku)).isEqualTo(7);
  }

  @Test
  void snapshotThatOnlyTheRefreshTookRefusesOnlyWorkThatReads() {
    shop.inView(
        () -> {
          shop.stock.take(sku);
          Consumer<Runnable> secondLock =
              body ->
                  shop.inTransaction(
                      () -> {
                        shop.stock.lockedAndTransactional("first", () -> {});
                        shop.stock.lockedAndTransactional(sku, body);
                      });
          secondLock.accept(() -> {});
          assertRefused(() -> secondLock.accept(this::takeOne));
        });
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
        .hasMessageContainingAll(
            "outside the transaction", "READ_COMMITTED", "FOR UPDATE", "freshReads = false");
  }
}
