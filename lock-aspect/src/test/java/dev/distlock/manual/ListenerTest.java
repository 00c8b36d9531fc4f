package dev.distlock.manual;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.async.LockedApp;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** The listener recipe, on a real broker in this JVM. */
@Tag("matrix")
class ListenerTest {

  @RegisterExtension static final LockedApp app = new LockedApp();

  @ImportAutoConfiguration(KafkaAutoConfiguration.class)
  static class Shipping implements Consumer<String> {
    final List<String> shipped = new CopyOnWriteArrayList<>();

    @Override
    public void accept(String order) {
      shipped.add(order);
      if (order.equals("lost")) {
        app.delete("order:lost");
      }
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void busyKeyLosesNoRecordAndALostLockRepeatsNone() {
    var broker = new EmbeddedKafkaKraftBroker(1, 1, "orders");
    broker.afterPropertiesSet();
    Map<String, String> kafka =
        Map.of(
            "spring.kafka.bootstrap-servers",
            broker.getBrokersAsString(),
            "spring.kafka.consumer.auto-offset-reset",
            "earliest");
    app.occupy("order:busy");
    try (CapturedLog log = new CapturedLog(Level.DEBUG);
        LockNode node =
            app.startNode(
                kafka, Shipping.class, ListenerSamples.class, ListenerSamples.Errors.class)) {
      List.of("busy", "lost", "last")
          .forEach(order -> node.bean(KafkaTemplate.class).send("orders", order).join());

      // By default, the tenth refusal is the last.
      eventually()
          .atMost(Duration.ofMinutes(1))
          .until(() -> log.about("'order:busy' was not acquired").size() > 10);
      app.delete("order:busy");
      List<String> shipped = node.bean(Shipping.class).shipped;
      eventually().until(() -> shipped.contains("last"));

      assertThat(shipped).containsExactly("busy", "lost", "last");
    } finally {
      broker.destroy();
    }
  }
}
