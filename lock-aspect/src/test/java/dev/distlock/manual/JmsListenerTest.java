package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.support.LockNode;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** The recipe for queues, on an Artemis broker in this JVM with Boot's defaults. */
@Tag("matrix")
class JmsListenerTest extends QueueContract {

  private static final Map<String, String> EMBEDDED =
      Map.of("spring.artemis.mode", "embedded", "spring.jms.template.receive-timeout", "20s");

  /** Imports Boot's auto-configuration by name, because Boot 4 moved it. */
  @ImportAutoConfiguration
  static class BootJms {}

  static class FailsFast {
    @JmsListener(destination = "orders")
    @DistributedLock(key = "'order:' + #orderId")
    public void onOrder(String orderId) {}
  }

  @Override
  LockNode startRecipe() {
    return app.startNode(
        EMBEDDED, BootJms.class, Warehouse.class, QueueSamples.Shipping.class, QueueSamples.class);
  }

  @Override
  void send(LockNode node, String order) {
    node.bean(JmsTemplate.class).convertAndSend("orders", order);
  }

  @Test
  void listenerThatDoesNotWaitSendsItsMessageToTheDeadLetterQueue() {
    app.occupy("order:dead");
    try (LockNode node = app.startNode(EMBEDDED, BootJms.class, FailsFast.class)) {
      send(node, "dead");

      assertThat(node.bean(JmsTemplate.class).receiveAndConvert("DLQ")).isEqualTo("dead");
    }
  }
}
