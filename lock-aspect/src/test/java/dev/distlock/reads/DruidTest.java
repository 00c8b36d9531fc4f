package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** MySQL's driver, behind a filter that refuses {@code SET TRANSACTION}. */
class DruidTest extends SnapshotContract {
  DruidTest() {
    super(
        "mysql",
        "shop.druid=true",
        "spring.jpa.database-platform=org.hibernate.dialect.MariaDBDialect");
  }

  @Test
  void filterLetsEveryCheckThrough() {
    shop.inView(
        () -> {
          shop.stock.take(sku);
          shop.stock.take(sku);
        });
    assertThat(shop.units(sku)).isEqualTo(998);
  }
}
