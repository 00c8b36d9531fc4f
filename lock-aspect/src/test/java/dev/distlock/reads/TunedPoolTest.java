package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.distlock.support.CapturedLog;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.springframework.dao.OptimisticLockingFailureException;

/** Connections are opened at their first use, and have auto-commit off. */
class TunedPoolTest extends SnapshotContract {
  TunedPoolTest() {
    super("mariadb", "shop.lazy=true", "shop.auto-commit=false");
  }

  @Test
  void leftoverSnapshotIsWarnedOfOnceAndCannotLoseAnUpdate() {
    try (CapturedLog log = new CapturedLog("dev.distlock.internal.reads", Level.WARN)) {
      for (int units : new int[] {7, 5}) {
        shop.inView(
            () -> {
              shop.entities.createQuery("select count(*) from Stock").getSingleResult();
              shop.elsewhere("update stock set units = ? where sku = ?", units, sku);
              assertThatThrownBy(() -> shop.stock.take(sku))
                  .isInstanceOf(OptimisticLockingFailureException.class)
                  .hasMessageContainingAll("Stock.units", "READ_COMMITTED");
            });
        assertThat(shop.units(sku)).isEqualTo(units);
      }

      // With no other writer the same request goes through.
      shop.inView(
          () -> {
            shop.entities.createQuery("select count(*) from Stock").getSingleResult();
            shop.stock.take(sku);
          });
      assertThat(shop.units(sku)).isEqualTo(4);

      // The lock does not commit what the request has left open.
      shop.inView(
          () -> {
            shop.entities.unwrap(Session.class).doWork(this::emptyTheStock);
            shop.lock();
          });
      assertThat(shop.units(sku)).isEqualTo(4);

      assertThat(log.linesAbout(sku)).singleElement().asString().contains("READ_COMMITTED");
    }
  }

  private void emptyTheStock(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("update stock set units = 0");
    }
  }

  @Test
  void lockOpensNoLazyConnection() {
    shop.inTransaction(
        () -> shop.stock.locked(sku, () -> assertThat(shop.connectionsInUse()).isZero()));
  }
}
