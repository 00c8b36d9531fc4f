package dev.distlock.holding;

import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockKeyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.WhenBusy;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WhenBusyTest extends OnRedis {

  static class Jobs {
    @DistributedLock(key = "#key", whenBusy = WhenBusy.SKIP)
    public void skipped(String key, Runnable body) {
      body.run();
    }

    @DistributedLock(key = "#key", whenBusy = WhenBusy.SKIP)
    public Optional<String> optional(String key) {
      return Optional.of("ran");
    }

    @DistributedLock(key = "#key", fallback = "instead")
    public String replaced(String key, Runnable body) {
      body.run();
      return "ran";
    }

    public String instead(String key, Runnable body, LockBusyException busy) {
      return "fallback for " + key + " on " + busy.key();
    }

    @DistributedLock(key = "'tenant:' + #tenant", condition = "#tenant != null")
    public <T> T conditional(String tenant, Supplier<T> body) {
      return body.get();
    }
  }

  private static final Runnable NEVER = mustNotRun()::run;

  private final Jobs jobs = fleet.node(0).bean(Jobs.class);

  WhenBusyTest() {
    super(Jobs.class);
  }

  @Test
  void freeLockRunsTheBody() {
    assertThat(jobs.optional(freshKey())).contains("ran");
    assertThat(jobs.replaced(freshKey(), () -> {})).isEqualTo("ran");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void busyLockSkipsTheBodyOrCallsTheFallback(int holdersNode) {
    try (LockHandle holder = fleet.hold(holdersNode, "job")) {
      jobs.skipped(holder.key(), NEVER);
      assertThat(jobs.optional("job")).isEmpty();
      assertThat(jobs.replaced("job", NEVER)).isEqualTo("fallback for job on job");
    }
  }

  @Test
  void busyNestedLockIsNotAnswered() {
    try (LockHandle holder = fleet.hold(1, freshKey())) {
      Runnable nested = () -> fleet.locked(0).failFast(holder.key(), mustNotRun());

      assertNotAnswered(jobs, freshKey(), nested, LockBusyException.class);
    }
  }

  @Test
  void busyExceptionFromTheBodyIsNotAnsweredEvenForTheSameKey() {
    String key = freshKey();

    assertNotAnswered(jobs, key, () -> fleet.hold(0, key), LockBusyException.class);
  }

  @Test
  void unusableKeyIsNotAnswered() {
    assertNotAnswered(jobs, " ", NEVER, LockKeyException.class);
  }

  @Test
  void outageIsNotAnswered() {
    try (RedisServer down = RedisServer.start()) {
      down.kill();
      var properties = with(down.springProperties(), "distributed-lock.redis-timeout", "200ms");
      try (LockNode node = LockNode.start(properties, Jobs.class)) {
        assertNotAnswered(node.bean(Jobs.class), "job", NEVER, LockUnavailableException.class);
      }
    }
  }

  @Test
  void falseConditionRunsTheBodyWithoutALockAndWithoutReadingTheKey() {
    assertThat(jobs.conditional("acme", () -> locksInRedis(""))).containsExactly("tenant:acme");
    assertThat(jobs.conditional(null, () -> locksInRedis(""))).isEmpty();
  }

  private static void assertNotAnswered(
      Jobs jobs, String key, Runnable body, Class<? extends Exception> failure) {
    assertThatExceptionOfType(failure).isThrownBy(() -> jobs.skipped(key, body));
    assertThatExceptionOfType(failure).isThrownBy(() -> jobs.replaced(key, body));
  }
}
