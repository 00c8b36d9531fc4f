package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** Prints the figures of docs/fresh-reads.md. The build does not run it. */
class FreshReadsTiming {

  private final Shop shop = Shop.onH2();

  @Test
  void thousandLockedCallsOverAThousandEntities() {
    shop.elsewhere("insert into stock (sku, units) select x, 0 from system_range(1, 1000)");
    for (int round = 0; round < 3; round++) {
      time("freshReads = true", shop.stock::lockedAndTransactional);
      time("freshReads = false", shop.stock::withoutFreshReads);
    }
    assertThat(shop.jdbc.queryForList("select units from stock", int.class)).containsOnly(6);
  }

  private void time(String name, BiConsumer<String, Runnable> locked) {
    long start = System.nanoTime();
    shop.inTransaction(
        () -> {
          List<Stock> all = shop.entities.createQuery("from Stock", Stock.class).getResultList();
          all.forEach(stock -> locked.accept(stock.sku, () -> stock.units++));
        });
    System.out.printf("%s: %d ms%n", name, (System.nanoTime() - start) / 1_000_000);
  }
}
