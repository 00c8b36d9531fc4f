package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLockException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.reads.Model.Customer;
import dev.distlock.reads.Model.Versioned;
import jakarta.persistence.EntityManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.OptimisticLockingFailureException;

class FreshReadsTest {

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;
  private final String sku = shop.newStock(1000);

  @ParameterizedTest
  @CsvSource({"loaded-first, 800", "twice, 600", "loaded-in-transaction, 800"})
  void eightClientsLoseNoUpdate(String request, int left) {
    assertThat(shop.rush("/" + request + "/" + sku)).hasSize(200).containsOnly(200);
    assertThat(shop.units(sku)).isEqualTo(left);
  }

  @Test
  void handleRefreshesAnEntityWhichStaysManaged() {
    withStaleStock(
        stock -> {
          try (LockHandle lock = shop.locks.acquire(sku, Duration.ZERO)) {
            assertThat(stock.units).isEqualTo(7);
          }
          stock.units--;
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void refreshWritesNothing() {
    withStaleStock(
        stock -> {
          shop.lock();
          assertThat(shop.statementsOf(entities::flush)).isZero();
        });
  }

  @Test
  void pendingChangeSurvivesUnflushedAndTheOtherAttributesAreRefreshed() {
    withStaleStock(
        stock -> {
          stock.note = "mine";
          shop.stock.take(sku);
          assertThat(note()).isNull();
        });
    assertThat(shop.units(sku)).isEqualTo(6);
    assertThat(note()).isEqualTo("mine");
  }

  @ParameterizedTest
  @ValueSource(ints = {999, 7})
  void changeOnBothSidesIsRefusedBeforeTheBodyAndFreesTheKey(int mine) {
    List<String> ran = new ArrayList<>();
    assertThatThrownBy(
            () ->
                withStaleStock(
                    stock -> {
                      stock.units = mine;
                      shop.stock.locked(sku, () -> ran.add("body"));
                    }))
        .isExactlyInstanceOf(DistributedLockException.class)
        .hasMessageContainingAll("Stock.units", sku, "under the lock", "freshReads = false");
    assertThat(ran).isEmpty();
    shop.locks.tryAcquire(sku).orElseThrow().close();
  }

  @Test
  void attributeAndOptionSwitchItOff() {
    withStaleStock(
        stock -> {
          shop.stock.withoutFreshReads(sku, () -> {});
          shop.locks
              .acquire(List.of(sku + 2), LockOptions.defaults().withFreshReads(false))
              .close();
          assertThat(stock.units).isEqualTo(1000);
        });
  }

  @Test
  @Tag("matrix")
  void propertySwitchesItOffUnlessAHandleAsksForIt() {
    try (Shop off = new Shop(Shop.newH2(), "distributed-lock.fresh-reads=false")) {
      String product = off.newStock(1);
      off.inTransaction(
          () -> {
            Stock stock = off.entities.find(Stock.class, product);
            off.elsewhere("update stock set units = 7");
            off.stock.locked(product, () -> assertThat(stock.units).isEqualTo(1));
            off.locks
                .acquire(List.of("other"), LockOptions.defaults().withFreshReads(true))
                .close();
            assertThat(stock.units).isEqualTo(7);
          });
    }
  }

  @Test
  void emptyContextAndReentryCostNoQueryAndAFullContextOneForEachType() {
    List<String> skus = List.of(sku, shop.newStock(1), shop.newStock(1));
    Long customer = shop.save(new Customer()).id;
    shop.inTransaction(
        () -> {
          assertThat(shop.statementsOf(() -> shop.stock.locked(sku, () -> {}))).isZero();
          skus.forEach(each -> entities.find(Stock.class, each));
          entities.find(Customer.class, customer);
          assertThat(shop.statementsOf(() -> shop.stock.locked(sku, () -> {}))).isZero();
          shop.lock(); // the first use of a query also tries it out
          assertThat(shop.statementsOf(shop::lock)).isEqualTo(2);
        });
  }

  @Test
  void moreEntitiesThanOneQueryTakesAreAllRefreshed() {
    shop.elsewhere(
        "insert into stock (sku, units, note) select concat(?, x), 1, ? from system_range(1, 2001)",
        sku,
        sku);
    shop.inTransaction(
        () -> {
          List<Stock> all =
              entities
                  .createQuery("from Stock where note = :note", Stock.class)
                  .setParameter("note", sku)
                  .getResultList();
          shop.elsewhere("update stock set units = 7 where note = ?", sku);
          shop.lock();
          assertThat(all).hasSize(2001).allMatch(stock -> stock.units == 7);
        });
  }

  @Test
  void readOnlyEntityKeepsWhatTheCallerMadeOfIt() {
    withStaleStock(
        stock -> {
          entities.unwrap(Session.class).setReadOnly(stock, true);
          stock.note = "masked";
          shop.lock();
          assertThat(List.of(stock.units, stock.note)).containsExactly(1000, "masked");
        });
  }

  @Test
  void versionedEntityIsFreshToReadAndAWriteToItStillFails() {
    Long id = shop.save(new Versioned()).id;
    Consumer<Consumer<Versioned>> afterAnotherWrite =
        body ->
            shop.inTransaction(
                () -> {
                  Versioned stale = entities.find(Versioned.class, id);
                  int version = stale.version;
                  shop.elsewhere(() -> entities.find(Versioned.class, id).units += 7);
                  shop.stock.locked(sku, () -> body.accept(stale));
                  assertThat(stale.version).isEqualTo(version);
                });

    afterAnotherWrite.accept(entity -> assertThat(entity.units).isEqualTo(7));
    assertThatThrownBy(() -> afterAnotherWrite.accept(entity -> entity.units++))
        .isInstanceOf(OptimisticLockingFailureException.class);
  }

  @Test
  void entityWhoseUpdateComparesEveryColumnIsFreshToReadAndAWriteToItStillFails() {
    Long id = shop.save(new Model.Compared()).id;
    Consumer<Consumer<Model.Compared>> afterAnotherWrite =
        body ->
            shop.inTransaction(
                () -> {
                  Model.Compared stale = entities.find(Model.Compared.class, id);
                  shop.elsewhere("update compared set units = units + 7");
                  shop.stock.locked(sku, () -> body.accept(stale));
                });

    afterAnotherWrite.accept(entity -> assertThat(entity.units).isEqualTo(7));
    assertThatThrownBy(() -> afterAnotherWrite.accept(entity -> entity.units++))
        .isInstanceOf(OptimisticLockingFailureException.class);
    assertThatThrownBy(() -> afterAnotherWrite.accept(entities::remove))
        .isInstanceOf(OptimisticLockingFailureException.class);
  }

  @Test
  void pendingChangeToAVersionedEntityFailsItsOwnCheck() {
    Long id = shop.save(new Versioned()).id;
    assertThatThrownBy(
            () ->
                shop.inTransaction(
                    () -> {
                      entities.find(Versioned.class, id).units = 1;
                      shop.elsewhere(() -> entities.find(Versioned.class, id).units = 7);
                      shop.lock();
                    }))
        .isInstanceOf(OptimisticLockingFailureException.class);
  }

  @Test
  void callerMayCopyItsOwnBulkUpdateIntoTheEntityBeforeOrAfterTheLock() {
    String increment = "update Stock set units = units + 1 where sku = :sku";
    for (boolean before : List.of(true, false)) {
      shop.inTransaction(
          () -> {
            Stock stock = entities.find(Stock.class, sku);
            entities.createQuery(increment).setParameter("sku", sku).executeUpdate();
            stock.units += before ? 1 : 0;
            shop.lock();
            stock.units += before ? 0 : 1;
          });
    }
    assertThat(shop.units(sku)).isEqualTo(1002);
  }

  @Test
  void bulkUpdateOfAnotherTableLeavesThisOneToBeRefreshed() {
    withStaleStock(
        stock -> {
          entities.createQuery("update Customer set points = 0 where id = -1").executeUpdate();
          entities.createQuery("select count(*) from Stock").getSingleResult();
          shop.lock();
          assertThat(stock.units).isEqualTo(7);
        });
  }

  @Test
  void bulkUpdateOfAnEarlierTransactionLeavesItsTableToBeRefreshed() {
    shop.inView(
        () -> {
          Stock stock = entities.find(Stock.class, sku);
          shop.inTransaction(
              () -> entities.createQuery("update Stock set units = 0 where 1 = 0").executeUpdate());
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.lock();
          assertThat(stock.units).isEqualTo(7);
        });
  }

  @Test
  void methodThatSuspendsTheContextLeavesItAlone() {
    withStaleStock(
        stock -> {
          shop.stock.takeInNewTransaction(sku);
          assertThat(stock.units).isEqualTo(1000);
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void requiresNewWithNoCallersTransactionUsesTheContextOfTheRequest() {
    shop.inView(
        () -> {
          entities.find(Stock.class, sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          shop.stock.takeInNewTransaction(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void deletedRowIsNotFoundAndCanBeCreatedAgain() {
    withStaleStock(
        stock -> {
          shop.elsewhere("delete from stock where sku = ?", sku);
          shop.lock();
          assertThat(entities.find(Stock.class, sku)).isNull();
          var again = new Stock();
          again.sku = sku;
          again.units = 3;
          entities.persist(again);
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(2);
  }

  @Test
  void writeToADeletedRowFails() {
    assertThatThrownBy(
            () ->
                withStaleStock(
                    stock -> {
                      shop.elsewhere("delete from stock where sku = ?", sku);
                      shop.stock.locked(sku, () -> stock.units--);
                    }))
        .isInstanceOf(OptimisticLockingFailureException.class);
  }

  @Test
  void pendingInsertAndRemovalSurvive() {
    withStaleStock(
        stock -> {
          var added = new Stock();
          added.sku = sku + 2;
          added.units = 3;
          entities.persist(added);
          entities.remove(stock);
          shop.lock();
        });
    assertThat(
            shop.jdbc.queryForList(
                "select sku from stock where sku like ?", String.class, sku + "%"))
        .containsExactly(sku + 2);
  }

  @Test
  void myBatisDoesNotAnswerWithWhatItReadBeforeTheLock() {
    Shop.StockMapper mapper = shop.bean(Shop.StockMapper.class);
    shop.inTransaction(
        () -> {
          mapper.units(sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          assertThat(mapper.units(sku)).as("cached").isEqualTo(1000);
          shop.stock.locked(sku, () -> assertThat(mapper.units(sku)).isEqualTo(7));
        });
  }

  /** In a transaction, with an entity that says 1000 where the database says 7. */
  private void withStaleStock(Consumer<Stock> work) {
    shop.inTransaction(
        () -> {
          Stock stock = entities.find(Stock.class, sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          work.accept(stock);
        });
  }

  private String note() {
    return shop.jdbc.queryForObject("select note from stock where sku = ?", String.class, sku);
  }
}
