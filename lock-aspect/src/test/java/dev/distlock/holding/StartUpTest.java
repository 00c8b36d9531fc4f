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
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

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
