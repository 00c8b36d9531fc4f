package dev.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.KillArgs;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@ExtendWith(OutputCaptureExtension.class)
class LockConnectionFactoryTest {

  private static final RedisServer CACHE = RedisServer.start();
  private static final RedisServer LOCKS = RedisServer.start();

  static class Unmarked {
    @Bean
    LettuceConnectionFactory sessions() {
      return factory(CACHE);
    }
  }

  static class AlsoUnmarked {
    @Bean
    LettuceConnectionFactory queues() {
      return factory(CACHE);
    }
  }

  static class PrimaryFactory {
    @Bean
    @Primary
    LettuceConnectionFactory cache() {
      return factory(CACHE);
    }
  }

  static class Marked {
    @Bean
    @LockConnectionFactory
    LettuceConnectionFactory locks() {
      return factory(LOCKS);
    }
  }

  /** The store cannot read this factory's settings, so it borrows its connections. */
  static class MarkedProxy {
    @Bean(defaultCandidate = false)
    @LockConnectionFactory
    RedisConnectionFactory locks() {
      return (RedisConnectionFactory) new ProxyFactory(factory(LOCKS)).getProxy();
    }
  }

  static class MarkedTemplate {
    @Bean(defaultCandidate = false)
    @LockConnectionFactory
    StringRedisTemplate template() {
      return new StringRedisTemplate(factory(LOCKS));
    }
  }

  @SuppressWarnings("serial")
  static class DrainingExecutor extends ThreadPoolTaskExecutor {
    final CompletableFuture<Void> draining = new CompletableFuture<>();

    DrainingExecutor() {
      setWaitForTasksToCompleteOnShutdown(true);
      setAwaitTerminationSeconds(30);
    }

    @Override
    public void destroy() {
      draining.complete(null);
      super.destroy();
    }
  }

  @AfterAll
  static void stop() {
    CACHE.close();
    LOCKS.close();
  }

  @Test
  void markedFactoryHoldsTheLocksAndBootsOwnServesTheRest() {
    try (LockNode node = start(OwnRedisSamples.class)) {
      node.bean(StringRedisTemplate.class).opsForValue().set("cached", "1");

      assertThat(CACHE.commands().get("cached")).isEqualTo("1");
      assertLocksGoTo(LOCKS, node.locks());
    }
  }

  @Test
  void markWinsOverPrimary(CapturedOutput log) {
    try (LockNode node = start(PrimaryFactory.class, Marked.class)) {
      assertLocksGoTo(LOCKS, node.locks());
      assertThat(log).doesNotContain("@LockConnectionFactory");
    }
  }

  @Test
  void primaryOfSeveralIsUsedWithAWarning(CapturedOutput log) {
    try (LockNode node = start(PrimaryFactory.class, Unmarked.class)) {
      assertLocksGoTo(CACHE, node.locks());
      assertThat(log).contains("[cache, sessions] is marked @LockConnectionFactory");
    }
  }

  @Test
  void severalFactoriesWithNoMarkStopTheStart() {
    assertThatThrownBy(() -> start(Unmarked.class, AlsoUnmarked.class))
        .rootCause()
        .hasMessageContainingAll("[sessions, queues]", "@LockConnectionFactory");
  }

  @Test
  void secondOrMisplacedMarkStopsTheStart() {
    assertThatThrownBy(() -> start(OwnRedisSamples.class, Marked.class))
        .rootCause()
        .hasMessageContaining("exactly one bean");
    assertThatThrownBy(() -> start(MarkedTemplate.class))
        .rootCause()
        .hasMessageContainingAll("StringRedisTemplate", "a RedisConnectionFactory");
  }

  @Test
  void executorThatDrainsAfterTheFactoriesHaveStoppedStillLocks() {
    CompletableFuture<Void> late;
    try (LockNode node = start(MarkedProxy.class, DrainingExecutor.class)) {
      DistributedLocks locks = node.locks();
      DrainingExecutor executor = node.bean(DrainingExecutor.class);
      assertLocksGoTo(LOCKS, locks);
      late =
          CompletableFuture.runAsync(
              () -> {
                executor.draining.join();
                // So that no connection from before the stop can serve.
                LOCKS.commands().clientKill(KillArgs.Builder.typeNormal());
                assertLocksGoTo(LOCKS, locks);
              },
              executor);
    }
    assertThat(late).isCompleted();
  }

  private static void assertLocksGoTo(RedisServer server, DistributedLocks locks) {
    try (LockHandle lock = locks.tryAcquire("order").orElseThrow()) {
      assertThat(server.commands().exists("lock:" + lock.key())).isOne();
    }
  }

  private static LockNode start(Class<?>... beans) {
    Map<String, String> settings = new HashMap<>(CACHE.springProperties());
    settings.put("locks.redis-url", "redis://" + LOCKS.address());
    return LockNode.start(settings, beans);
  }

  private static LettuceConnectionFactory factory(RedisServer server) {
    return new LettuceConnectionFactory(Ports.HOST, server.port());
  }
}
