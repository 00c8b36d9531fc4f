package dev.distlock.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.DistributedLock;
import dev.distlock.WhenBusy;
import dev.distlock.autoconfigure.ListenerWarningsAutoConfiguration;
import dev.distlock.support.CapturedLog;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;

class ListenerWarningsTest {

  static class Kafka {
    @KafkaListener(topics = "t")
    @DistributedLock(key = "#id")
    public void on(String id) {}
  }

  static class Jms {
    @JmsListener(destination = "a")
    @JmsListener(destination = "b")
    @DistributedLock(key = "#id")
    public void on(String id) {}
  }

  @DistributedLock(key = "#id")
  static class Rabbit {
    @RabbitListener(queues = "q")
    public void on(String id) {}

    public void notAListener(String id) {}
  }

  @KafkaListener(topics = "t")
  static class KafkaClass {
    @KafkaHandler
    @DistributedLock(key = "#id")
    public void on(String id) {}

    @DistributedLock(key = "#id")
    public void notAHandler(String id) {}
  }

  @RabbitListener(queues = "q")
  static class RabbitClass {
    @RabbitHandler
    @DistributedLock(key = "#id")
    public void on(String id) {}
  }

  @Retention(RetentionPolicy.RUNTIME)
  @JmsListener(destination = "orders")
  @interface OrderListener {}

  interface Listening {
    @OrderListener
    void on(String id);
  }

  static class Composed implements Listening {
    @DistributedLock(key = "#id", waitTime = "1s")
    @DistributedLock(key = "'second'")
    @Override
    public void on(String id) {}
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        Kafka.class,
        Jms.class,
        Rabbit.class,
        KafkaClass.class,
        RabbitClass.class,
        Composed.class
      })
  void listenerThatDoesNotWaitIsWarnedOfUnlessTheDefaultWaits(Class<?> listener) {
    assertThat(warnings(listener, "spring.aop.proxy-target-class=false"))
        .singleElement()
        .asString()
        .contains(listener.getName() + ".on does not wait", "Give the lock a waitTime");
    assertThat(warnings(listener, "distributed-lock.wait-time=2s")).isEmpty();
  }

  static class Risky {
    @JmsListener(destination = "a")
    @DistributedLock(key = "#id", waitTime = "1s", whenBusy = WhenBusy.SKIP)
    public void skips(String id) {}

    @JmsListener(destination = "b")
    @DistributedLock(key = "#id", waitTime = "0")
    public void failsFast(String id) {}

    @JmsListener(destination = "c")
    @DistributedLock(key = "#id", waitTime = "0", fallback = "later")
    public void givesUp(String id) {}

    void later(String id) {}
  }

  @Test
  void skippingOrAnExplicitZeroIsWarnedOfWhateverTheDefault() {
    assertThat(warnings(Risky.class, "distributed-lock.wait-time=2s"))
        .satisfiesExactly(
            line -> assertThat(line).contains("failsFast does not wait", "redeliveries"),
            line -> assertThat(line).contains("givesUp does not wait", "the fallback runs"),
            line -> assertThat(line).contains("skips has whenBusy = SKIP", "dropped"));
  }

  static class Fine {
    @JmsListener(destination = "a")
    @DistributedLock(key = "#id", waitTime = "${wait:1s}")
    public void waits(String id) {}

    @JmsListener(destination = "b")
    public void unlocked(String id) {}

    @DistributedLock(key = "#id", whenBusy = WhenBusy.SKIP)
    public void notAListener(String id) {}
  }

  @Test
  void otherMethodsAreNotWarnedOf() {
    assertThat(warnings(Fine.class)).isEmpty();
  }

  static class Invalid {
    @JmsListener(destination = "a")
    @DistributedLock(key = "#di")
    public void on(String id) {}
  }

  @Test
  void mockOfAnInvalidListenerStillStarts() {
    Applications.assertStarts(
        Applications.with()
            .withConfiguration(AutoConfigurations.of(ListenerWarningsAutoConfiguration.class))
            .withInitializer(
                context ->
                    context
                        .getBeanFactory()
                        .registerSingleton("mock", Mockito.mock(Invalid.class))));
  }

  private static List<String> warnings(Class<?> bean, String... properties) {
    try (CapturedLog log = new CapturedLog(ListenerWarnings.class.getName(), Level.WARN)) {
      Applications.assertStarts(
          Applications.with(bean)
              .withConfiguration(AutoConfigurations.of(ListenerWarningsAutoConfiguration.class))
              .withPropertyValues(properties));
      return log.linesAbout("");
    }
  }
}
