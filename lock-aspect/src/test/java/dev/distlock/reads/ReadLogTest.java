package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.reads.Model.Versioned;
import dev.distlock.support.CapturedLog;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** How a developer finds the methods that write what was loaded before their lock. */
class ReadLogTest {

  private static final String READS = "dev.distlock.internal.reads";

  /** Of its own, since another test would have used up the warning. */
  @AutoClose private static final Shop SHOP = new Shop(Shop.newH2());

  private final String sku = SHOP.newStock(10);

  @Test
  void writeOfAMarkedEntityWarnsOnceForEachMethodAndTypeWithNoContention() {
    Long customer = SHOP.save(new Model.Customer()).id;
    try (CapturedLog log = new CapturedLog(READS, Level.WARN)) {
      for (int i = 0; i < 2; i++) {
        SHOP.inView(
            () -> {
              Stock stock = SHOP.entities.find(Stock.class, sku);
              Model.Customer buyer = SHOP.entities.find(Model.Customer.class, customer);
              SHOP.stock.take(sku);
              SHOP.stock.lockedAndTransactional(sku, () -> stock.note += "only text");
              SHOP.stock.lockedAndTransactional(sku, () -> buyer.units++);
            });
      }

      assertThat(log.linesAbout(sku))
          .satisfiesExactly(
              line -> assertThat(line).contains("Stock ", "StockService.take", "em.refresh"),
              line -> assertThat(line).contains("Stock ", "lockedAndTransactional"),
              line -> assertThat(line).contains("Customer ", "lockedAndTransactional"));
    }
  }

  @Test
  void entityThatIsOnlyReadOrIsLoadedUnderTheLockGivesNoWarning() {
    String bystander = SHOP.newStock(1);
    try (CapturedLog log = new CapturedLog(READS, Level.WARN)) {
      SHOP.inView(
          () -> {
            SHOP.entities.find(Stock.class, bystander);
            SHOP.stock.takeInNewTransaction(sku);
          });

      assertThat(log.linesAbout(sku)).isEmpty();
    }
  }

  @Test
  void debugLineListsTheMarkedTypes() {
    Long versioned = SHOP.save(new Versioned()).id;
    try (CapturedLog log = new CapturedLog(READS, Level.DEBUG)) {
      SHOP.inView(
          () -> {
            SHOP.entities.find(Stock.class, sku);
            SHOP.entities.find(Versioned.class, versioned);
            SHOP.stock.locked(sku, () -> {});
          });

      assertThat(log.linesAbout(sku))
          .singleElement()
          .asString()
          .contains("StockService.locked")
          .endsWith("entities: " + Stock.class.getName());
    }
  }
}
