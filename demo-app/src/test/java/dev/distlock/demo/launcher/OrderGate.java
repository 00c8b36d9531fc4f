package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.Patience.patiently;

import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import org.h2.api.Trigger;

/** Until it is closed, holds each checkout at its last step, in the H2 that this JVM serves. */
final class OrderGate implements AutoCloseable {

  private static volatile CompletableFuture<Void> opened = CompletableFuture.completedFuture(null);
  private static volatile boolean reached;

  private OrderGate() {}

  static OrderGate shut(Database database) {
    String sql =
        "create trigger if not exists gate before insert on demo_order for each row call '%s'";
    database.jdbc().sql(sql.formatted(Hold.class.getName())).update();
    reached = false;
    opened = new CompletableFuture<>();
    return new OrderGate();
  }

  void awaitCheckout() {
    patiently().until(() -> reached);
  }

  @Override
  public void close() {
    opened.complete(null);
  }

  public static final class Hold implements Trigger {
    @Override
    public void fire(Connection connection, Object[] before, Object[] after) {
      reached = true;
      opened.join();
    }
  }
}
