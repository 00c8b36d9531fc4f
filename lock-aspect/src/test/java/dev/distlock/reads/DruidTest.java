package dev.distlock.reads;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;

/** MySQL's driver, behind a filter that refuses {@code SET TRANSACTION}. */
class DruidTest extends SnapshotContract {
  DruidTest() {
    super(
        "mysql",
        "shop.druid=true",
        "spring.jpa.database-platform=org.hibernate.dialect.MariaDBDialect");
  }

  @Override
  @Test
  @Disabled("Druid cannot parse MariaDB's NEXT VALUE FOR")
  void fetchOfTheNextIdsIsNoRead() {}

  @Test
  void filterLetsEveryRefreshThrough() {
    NoOtherWriterTest.compare(shop);
  }
}
