package dev.distlock.manual;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the recipe for queues promises, whichever broker delivers. */
abstract class QueueContract {

  @RegisterExtension static final LockedApp app = new LockedApp();

  static class Warehouse implements Consumer<String> {
    final List<String> shipped = new CopyOnWriteArrayList<>();

    @Override
    public void accept(String order) {
      shipped.add(order);
      if (order.equals("lost")) {
        app.delete("order:lost");
      }
    }
  }

  abstract LockNode startRecipe();

  abstract void send(LockNode node, String order);

  @Test
  void busyKeyLosesNoMessageAndALostLockRepeatsNone() {
    app.occupy("order:busy");
    try (LockNode node = startRecipe()) {
      List<String> shipped = node.bean(Warehouse.class).shipped;
      List.of("first", "busy", "lost").forEach(order -> send(node, order));

      // Far longer than a broker takes to use up its redeliveries.
      eventually().during(Duration.ofSeconds(3)).until(() -> shipped.equals(List.of("first")));
      app.delete("order:busy");
      eventually().until(() -> shipped.contains("lost"));
      send(node, "last");
      eventually().until(() -> shipped.contains("last"));

      assertThat(shipped).containsExactly("first", "busy", "lost", "last");
    }
  }
}
