package dev.distlock.autoconfigure;

import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.startup.ListenerWarnings;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;

/** Warns at start-up of a Kafka, JMS or RabbitMQ listener whose lock can cost it a message. */
@AutoConfiguration(after = DistributedLockAutoConfiguration.class)
@ConditionalOnBean(Declarations.class)
public final class ListenerWarningsAutoConfiguration {

  ListenerWarningsAutoConfiguration() {}

  @Bean
  ListenerWarnings distributedLockListenerWarnings(
      Declarations declarations,
      ConfigurableListableBeanFactory beanFactory,
      DistributedLockProperties properties) {
    return new ListenerWarnings(declarations, beanFactory, properties.waitTime());
  }
}
