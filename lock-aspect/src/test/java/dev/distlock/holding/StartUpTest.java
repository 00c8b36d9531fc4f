package dev.distlock.holding;

import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockUnavailableException;
import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import dev.distlock.testkit.RedisServer;
import jakarta.annotation.PostConstruct;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class StartUpTest {

  private final ApplicationContextRunner withoutFactory =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AopAutoConfiguration.class, DistributedLockAutoConfiguration.class))
          .withUserConfiguration(Locked.class);

  static class Migration {
    private final Locked locked;
    private final DistributedLocks locks;
    boolean ranUnderItsLock;

    Migration(Locked locked, DistributedLocks locks) {
      this.locked = locked;
      this.locks = locks;
    }

    @PostConstruct
    void migrate() {
      ranUnderItsLock = locked.waiting("schema", () -> locks.tryAcquire("schema").isEmpty());
    }
  }

  @Test
  void applicationWithoutAConnectionFactoryDoesNotStart() {
    withoutFactory.run(
        context ->
            assertThat(context.getStartupFailure())
                .rootCause()
                .hasMessageContainingAll("RedisConnectionFactory", "distributed-lock.store=local"));
  }

  @Test
  void localStoreNeedsNoConnectionFactory() {
    withoutFactory
        .withPropertyValues("distributed-lock.store=local")
        .withUserConfiguration(Migration.class)
        .run(context -> assertThat(context.getBean(Migration.class).ranUnderItsLock).isTrue());
  }

  @Test
  void beanCanLockWhileItIsBeingInitialised() {
    try (RedisServer redis = RedisServer.start();
        LockNode node = LockNode.start(redis.springProperties(), Migration.class, Locked.class)) {
      assertThat(node.bean(Migration.class).ranUnderItsLock).isTrue();
      assertThat(redis.commands().exists("lock:schema")).isZero();
    }
  }

  /** A checkpoint at refresh is taken between these two moments. */
  @Test
  void nodeConnectsWhenTheContextStartsAndNotWhenItsBeansAreMade() {
    try (RedisServer redis = RedisServer.start()) {
      AtomicReference<String> clientsBeforeTheStart = new AtomicReference<>();
      withoutFactory
          .withBean(LettuceConnectionFactory.class, () -> factoryFor(redis))
          .withBean(
              SmartInitializingSingleton.class,
              () -> () -> clientsBeforeTheStart.set(redis.info("connected_clients")))
          .run(context -> assertThat(redis.info("connected_clients")).isNotEqualTo("1"));

      assertThat(clientsBeforeTheStart).as("only the test's own").hasValue("1");
    }
  }

  @Test
  void factoryThatStartsOnlyWithTheContextServesLocks() {
    try (RedisServer redis = RedisServer.start()) {
      LettuceConnectionFactory late = factoryFor(redis);
      late.setEarlyStartup(false);

      withoutFactory
          .withBean(LettuceConnectionFactory.class, () -> late)
          .run(
              context -> {
                Locked locked = context.getBean(Locked.class);
                assertThat(locked.waiting("job", () -> redis.commands().exists("lock:job")))
                    .isOne();
              });
    }
  }

  private static LettuceConnectionFactory factoryFor(RedisServer redis) {
    return new LettuceConnectionFactory("127.0.0.1", redis.port());
  }

  @Test
  void applicationStartsWhileRedisIsDownAndRunsNoBodyUntilItIsUp() {
    try (RedisServer redis = RedisServer.start()) {
      redis.kill();
      var properties =
          OnRedis.with(redis.springProperties(), "distributed-lock.redis-timeout", "500ms");
      try (LockNode node = LockNode.start(properties, Locked.class)) {
        Locked locked = node.bean(Locked.class);
        assertThatExceptionOfType(LockUnavailableException.class)
            .isThrownBy(() -> locked.failFast("job", mustNotRun()))
            .withMessageContaining("spring.data.redis");

        redis.restart();

        assertThat(locked.waiting("job", () -> redis.commands().exists("lock:job"))).isOne();
      }
    }
  }
}
