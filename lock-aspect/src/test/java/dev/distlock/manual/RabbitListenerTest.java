package dev.distlock.manual;

import static dev.distlock.support.Background.eventually;

import ch.qos.logback.classic.Level;
import dev.distlock.DistributedLock;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.LockNode;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.EnableRabbit;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.context.annotation.Bean;

/** The recipe for queues on RabbitMQ. Start a broker on this machine, and pass -Drabbitmq.port. */
@Tag("matrix")
@EnabledIfSystemProperty(named = "rabbitmq.port", matches = "\\d+")
class RabbitListenerTest extends QueueContract {

  @EnableRabbit
  static class Rabbit {
    @Bean
    CachingConnectionFactory connections() {
      return new CachingConnectionFactory("127.0.0.1", Integer.getInteger("rabbitmq.port"));
    }

    @Bean
    RabbitAdmin admin(CachingConnectionFactory connections) {
      return new RabbitAdmin(connections);
    }

    /** It belongs to this connection, and so ends with the test. */
    @Bean
    Queue orders() {
      return new Queue(
          "orders", /* durable= */ false, /* exclusive= */ true, /* autoDelete= */ true);
    }

    @Bean
    SimpleRabbitListenerContainerFactory rabbitListenerContainerFactory(
        CachingConnectionFactory connections) {
      var factory = new SimpleRabbitListenerContainerFactory();
      factory.setConnectionFactory(connections);
      return factory;
    }
  }

  static class FailsFast {
    @RabbitListener(queues = "orders")
    @DistributedLock(key = "'order:' + #orderId")
    public void onOrder(String orderId) {}
  }

  @Override
  LockNode startRecipe() {
    return app.startNode(
        Map.of(),
        Rabbit.class,
        Warehouse.class,
        QueueSamples.Shipping.class,
        QueueSamples.OnRabbit.class);
  }

  @Override
  void send(LockNode node, String order) {
    node.bean(RabbitAdmin.class).getRabbitTemplate().convertAndSend("orders", order);
  }

  @Test
  void listenerThatDoesNotWaitGetsItsMessageAgainAndAgain() {
    app.occupy("order:hot");
    try (CapturedLog log = new CapturedLog(Level.DEBUG);
        CapturedLog unusedStackTraces = new CapturedLog("org.springframework.amqp", Level.OFF);
        LockNode node = app.startNode(Map.of(), Rabbit.class, FailsFast.class)) {
      send(node, "hot");

      eventually().until(() -> log.about("'order:hot' was not acquired").size() > 100);
    }
  }
}
