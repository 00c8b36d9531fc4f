package dev.distlock.reads;

import static dev.distlock.support.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.reads.Model.Counted;
import dev.distlock.reads.Model.Numbers;
import dev.distlock.reads.Model.Versioned;
import dev.distlock.support.Background;
import jakarta.persistence.EntityManagerFactory;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.OptimisticLockingFailureException;

/** An entity is loaded before the lock and written under it: what must fail, and what must not. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StaleWriteContract {

  Shop shop;
  String sku;

  /** Called before each test. */
  abstract Shop shop();

  @BeforeEach
  void addStock() {
    shop = shop();
    sku = shop.newStock(1000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"loaded-first", "loaded-in-transaction"})
  void requestsThatLoadFirstLoseNoUpdate(String request) {
    List<Integer> statuses = shop.rush("/" + request + "/" + sku);

    assertThat(statuses).hasSize(200).contains(200).isSubsetOf(200, 409);
    long sold = statuses.stream().filter(status -> status == 200).count();
    assertThat(shop.units(sku)).isEqualTo(1000 - sold);
  }

  @Test
  void requestsThatRefreshUnderTheLockAllSucceed() {
    assertThat(shop.rush("/refreshed/" + sku)).hasSize(200).containsOnly(200);
    assertThat(shop.units(sku)).isEqualTo(800);
  }

  @Test
  void staleDecrementFailsAndNamesEntityAttributeKeyAndFix() {
    assertThatThrownBy(() -> withStaleStock(stock -> shop.stock.take(sku)))
        .isInstanceOf(OptimisticLockingFailureException.class)
        .hasMessageContainingAll("Stock.units", sku, "StockService.take", "em.refresh", "@Version");
    assertThat(shop.units(sku)).isEqualTo(7);
    shop.lock(sku);
  }

  @Test
  void staleDecrementUnderAHandleFails() {
    assertStale(
        () ->
            withStaleStock(
                stock -> {
                  try (LockHandle lock = shop.locks.acquire(sku, PATIENCE)) {
                    shop.inTransaction(() -> stock.units -= lock.keys().size());
                  }
                }));
  }

  @Test
  void swallowedFailureDoesNotCommit() {
    Consumer<Stock> swallowing =
        stock -> {
          stock.units--;
          assertThatThrownBy(shop.entities::flush).hasMessageContaining("Stock.units");
        };
    assertThatThrownBy(
        () ->
            withStaleStock(
                stock -> shop.stock.lockedAndTransactional(sku, () -> swallowing.accept(stock))));
    assertThat(shop.units(sku)).isEqualTo(7);
  }

  @Test
  void retryInTheSameRequestLoadsAgainAndSucceeds() {
    withStaleStock(
        stock -> {
          assertStale(() -> shop.stock.take(sku));
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void takingAKeyChangesNoObjectCallsNoGetterAndRunsNoSql() {
    Long id = shop.save(new Model.Watched()).getId();
    withStaleStock(
        stock -> {
          Model.Watched watched = shop.entities.find(Model.Watched.class, id);
          watched.reads = 0;

          assertThat(shop.statementsOf(shop::lock)).isZero();

          assertThat(watched.reads).isZero();
          assertThat(stock.units).isEqualTo(1000);
        });
  }

  @Test
  void entityThatIsLoadedOrRefreshedUnderTheLockCostsNoQuery() {
    shop.inView(() -> assertThat(shop.statementsOf(() -> shop.stock.take(sku))).isEqualTo(2));
    withStaleStock(
        stock ->
            assertThat(shop.statementsOf(() -> shop.stock.refreshAndTake(stock))).isEqualTo(2));
    assertThat(shop.units(sku)).isEqualTo(6);
  }

  @Test
  void markEndsWhenTheKeyIsFreedOnAnyThread() {
    withStaleStock(
        stock -> {
          LockHandle lock = shop.locks.acquire(sku, PATIENCE);
          Background.inParallel(1, thread -> lock.close());
          shop.inTransaction(() -> stock.units = 5);
        });
    assertThat(shop.units(sku)).isEqualTo(5);
  }

  @Test
  void markLastsWhileTheTransactionKeepsTheKey() {
    assertStale(
        () ->
            withStaleStock(
                stock ->
                    shop.inTransaction(
                        () -> {
                          shop.lock();
                          stock.units--;
                        })));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void markLastsWhileAnyLaterKeyIsHeld(int kept) {
    withStaleStock(
        stock -> {
          List<LockHandle> locks = new ArrayList<>();
          Stream.of("a", "b", "c")
              .forEach(key -> locks.add(shop.locks.acquire(sku + key, PATIENCE)));
          LockHandle last = locks.remove(kept);
          locks.forEach(LockHandle::close);
          assertStale(() -> shop.inTransaction(() -> stock.units--));
          last.close();
        });
  }

  @Test
  void entityLoadedUnderTheOuterKeyIsUnmarkedOnceTheInnerIsFreed() {
    String other = shop.newStock(1);
    shop.inView(
        () -> {
          shop.entities.find(Stock.class, other);
          shop.stock.locked(
              other,
              () -> {
                Stock stock = shop.entities.find(Stock.class, sku);
                shop.lock();
                shop.elsewhere("update stock set units = 7 where sku = ?", sku);
                shop.inTransaction(() -> stock.units = 5);
              });
        });
    assertThat(shop.units(sku)).isEqualTo(5);
  }

  @Test
  void reentryMarksNothing() {
    shop.stock.locked(sku, () -> withStaleStock(stock -> shop.stock.take(sku)));
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void rowThatTheOpenTransactionHasWrittenIsNotMarked() {
    shop.inTransaction(
        () -> {
          Stock stock = shop.entities.find(Stock.class, sku);
          stock.note = "written";
          shop.entities.flush();
          shop.jdbc.update("update stock set units = 999 where sku = ?", sku);
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void contextThatTheMethodSuspendsIsNotMarked() {
    shop.inTransaction(
        () -> {
          Stock stock = shop.entities.find(Stock.class, sku);
          shop.stock.takeInNewTransaction(sku);
          stock.units--;
        });
    assertThat(shop.units(sku)).isEqualTo(999);
  }

  @Test
  void requestsContextIsMarkedForARequiresNewMethodThatUsesIt() {
    assertStale(() -> withStaleStock(stock -> shop.stock.takeInNewTransaction(sku)));
  }

  @Test
  void numberThatTheUpdateDoesNotChangeIsNotCompared() {
    withStaleStock(stock -> shop.stock.lockedAndTransactional(sku, () -> stock.note = "mine"));
    assertThat(shop.jdbc.queryForObject("select note from stock where sku = ?", String.class, sku))
        .isEqualTo("mine");
  }

  @Test
  void attributeAndOptionSwitchTheCheckOff() {
    withStaleStock(stock -> shop.stock.withoutFreshReads(sku, () -> stock.units = 5));
    assertThat(shop.units(sku)).isEqualTo(5);

    withStaleStock(
        stock -> {
          var off = LockOptions.defaults().withFreshReads(false);
          try (LockHandle lock = shop.locks.acquire(List.of(sku), off)) {
            shop.inTransaction(() -> stock.units = lock.keys().size());
          }
        });
    assertThat(shop.units(sku)).isOne();
  }

  @Test
  void versionStillStopsASecondPayment() {
    Long id = shop.save(new Versioned()).id;
    assertStale(
        () ->
            shop.inTransaction(
                () -> {
                  Versioned bill = shop.entities.find(Versioned.class, id);
                  shop.elsewhere(() -> shop.entities.find(Versioned.class, id).paid = true);
                  shop.stock.take(sku);
                  bill.paid = true;
                }));
    assertThat(shop.units(sku)).isEqualTo(1000);
  }

  @ParameterizedTest
  @ValueSource(classes = {Versioned.class, Model.Compared.class})
  void entityWithOptimisticLockingCostsNoQuery(Class<? extends Counted> type) throws Exception {
    Counted saved = shop.save(type.getDeclaredConstructor().newInstance());
    withLoaded(saved, loaded -> assertThat(shop.statementsOf(() -> addOne(loaded))).isOne());
  }

  @ParameterizedTest
  @CsvSource({
    "Customer, customer",
    "Truck, vehicle",
    "Asset, asset",
    "House, house",
    "Seat, seat",
    "Shelf, shelf",
    "Coupon, coupon",
    "Regional, regional"
  })
  void everyMappingIsWrittenAloneAndRefusedAfterAnotherWriter(String entity, String table)
      throws Exception {
    Class<?> type = Class.forName(Model.class.getName() + "$" + entity);
    withLoaded(
        (Counted) shop.save(type.getDeclaredConstructor().newInstance()),
        loaded -> {
          addOne(loaded);
          addOne(loaded);
          shop.elsewhere("update " + table + " set units = units + 10");
          assertStale(() -> addOne(loaded));
        });
    assertThat(shop.jdbc.queryForList("select units from " + table, int.class)).contains(12);
  }

  @Test
  void wholeNumbersAndDecimalsAreCheckedAlsoInAnEmbeddable() {
    assertCaught("small = 1", "Numbers.small", numbers -> numbers.small++);
    assertCaught("large = 1", "Numbers.large", numbers -> numbers.large = null);
    assertCaught("large = null", "Numbers.large", numbers -> numbers.large++);
    assertCaught("fee = 0.01", "Numbers.fee", numbers -> numbers.fee = BigDecimal.TEN);
    assertCaught(
        "cents = 1", "Numbers.money.cents", numbers -> numbers.money = new Model.Money(5, "EUR"));
    assertCaught("cents = 1", "Numbers.money.cents", numbers -> numbers.money = null);
  }

  @Test
  void valuesThatTheDatabaseStoresOtherwiseAreNotRefused() {
    shop.inView(
        () -> {
          var numbers = new Numbers();
          numbers.fee = new BigDecimal("10.005");
          shop.save(numbers);
          Runnable changeAll =
              () -> {
                numbers.fee = numbers.fee.add(new BigDecimal("1.111"));
                numbers.converted++;
                numbers.shifted++;
                numbers.defaulted++;
                numbers.computed++;
                numbers.inexact = numbers.inexact.add(BigDecimal.TEN);
              };
          shop.stock.lockedAndTransactional(sku, changeAll);
          shop.stock.lockedAndTransactional(sku, changeAll);
          assertThat(stored("fee", numbers)).isEqualByComparingTo("12.23");
        });
    withLoaded(
        shop.save(new Numbers()),
        numbers -> shop.stock.lockedAndTransactional(sku, () -> numbers.scaled++));
  }

  @Test
  void wholeNumberOnAColumnWithAFractionIsNotRefused() {
    Numbers saved = shop.save(new Numbers());
    shop.elsewhere("update numbers set truncated = 5.25 where id = ?", saved.id);
    withLoaded(saved, numbers -> shop.stock.lockedAndTransactional(sku, () -> numbers.truncated++));
    assertThat(stored("truncated", saved)).isEqualByComparingTo("6");
  }

  @Test
  void entityWithStatementsOfItsOwnIsNotRefused() {
    withLoaded(shop.save(new Model.Discounted()), this::addOne);
    withLoaded(
        shop.save(new Model.Doubling()),
        loaded -> {
          addOne(loaded);
          addOne(loaded);
        });
    assertThat(shop.jdbc.queryForList("select units from doubling", int.class)).containsExactly(4);
  }

  @Test
  void nullsFloatsAndOtherTablesAreLeftOut() {
    withLoaded(
        shop.save(new Numbers()),
        numbers -> {
          shop.elsewhere("update numbers set unset = 1, ratio = 1");
          shop.elsewhere("update more_numbers set secondary = 1");
          shop.stock.lockedAndTransactional(
              sku,
              () -> {
                numbers.unset = 5;
                numbers.ratio = 5;
                numbers.secondary = 5;
              });
          assertThat(stored("unset", numbers)).isEqualByComparingTo("5");
        });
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

  @Test
  void randomRequestsEndTheSameWithTheChecksOnAndOffUnlessTheyThrow() {
    RandomRequest.compareOnAndOff(shop);
  }

  void assertCaught(String change, String attribute, Consumer<Numbers> body) {
    withLoaded(
        shop.save(new Numbers()),
        numbers -> {
          shop.elsewhere("update numbers set " + change + " where id = ?", numbers.id);
          assertThatThrownBy(
                  () -> shop.stock.lockedAndTransactional(sku, () -> body.accept(numbers)))
              .isInstanceOf(OptimisticLockingFailureException.class)
              .hasMessageContaining(attribute);
        });
  }

  private BigDecimal stored(String column, Numbers row) {
    String sql = "select " + column + " from numbers where id = ?";
    return shop.jdbc.queryForObject(sql, BigDecimal.class, row.id);
  }

  void addOne(Counted entity) {
    shop.stock.lockedAndTransactional(sku, () -> entity.units++);
  }

  /** In a request that has loaded the entity again. */
  @SuppressWarnings("unchecked")
  <T> void withLoaded(T saved, Consumer<T> work) {
    Object id = shop.bean(EntityManagerFactory.class).getPersistenceUnitUtil().getIdentifier(saved);
    shop.inView(() -> work.accept((T) shop.entities.find(saved.getClass(), id)));
  }

  /** In a request whose entity has other units than the database's 7. */
  private void withStaleStock(Consumer<Stock> work) {
    shop.inView(
        () -> {
          Stock stock = shop.entities.find(Stock.class, sku);
          shop.elsewhere("update stock set units = 7 where sku = ?", sku);
          work.accept(stock);
        });
  }

  private static void assertStale(ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(OptimisticLockingFailureException.class);
  }
}
