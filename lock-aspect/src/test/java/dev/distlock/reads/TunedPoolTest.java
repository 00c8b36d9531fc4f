package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Connections are opened at their first use, and have auto-commit off. */
class TunedPoolTest extends SnapshotContract {
  TunedPoolTest() {
    super("mariadb", "shop.lazy=true", "shop.auto-commit=false");
  }

  @Test
  void lockOpensNoLazyConnection() {
    shop.inTransaction(
        () -> shop.stock.locked(sku, () -> assertThat(shop.connectionsInUse()).isZero()));
  }
}
