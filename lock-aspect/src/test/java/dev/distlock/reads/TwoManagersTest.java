package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class TwoManagersTest {

  @Test
  void requiresNewOnAnotherDatabaseGoesAheadAndOneThatJoinsIsRefused() throws IOException {
    assumeTrue(MariaDb.isInstalled(), "MariaDB is not installed");
    try (MariaDb server = new MariaDb();
        Shop shop = new Shop(server.url("mariadb"), "shop.two-managers=true")) {
      String sku = shop.newStock(1000);
      List<String> ran = new ArrayList<>();

      assertThatThrownBy(
              () ->
                  shop.inTransaction(
                      () -> {
                        shop.units(sku);
                        shop.stock.lockedInTheArchive("archive", () -> ran.add("archive"));
                        shop.stock.takeByJdbc(sku);
                      }))
          .hasMessageContainingAll(sku, "REPEATABLE READ");

      assertThat(ran).containsExactly("archive");
      assertThat(shop.units(sku)).isEqualTo(1000);
    }
  }
}
