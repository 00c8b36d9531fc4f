package dev.distlock.holding;

import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLock;
import dev.distlock.LockHandle;
import dev.distlock.LockKeyException;
import dev.distlock.support.Fleet;
import dev.distlock.support.Locked;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class CallTimeKeysTest extends OnRedis {

  static class Orders {
    @DistributedLock(key = "'order:' + #id")
    public <T> T pay(Object id, Locked.Body<T, RuntimeException> body) {
      return body.run();
    }

    @DistributedLock
    public <T> T closeBooks(Locked.Body<T, RuntimeException> body) {
      return body.run();
    }
  }

  private final Orders orders = fleet.node(0).bean(Orders.class);

  CallTimeKeysTest() {
    super(Orders.class);
  }

  @Test
  void nullPartIsRefusedByName() {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> orders.pay(null, mustNotRun()))
        .withMessageContainingAll("#id", "null");
  }

  @Test
  void partWhoseTextDiffersOnEveryNodeIsRefused() {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> orders.pay(new Object(), mustNotRun()))
        .withMessageContainingAll("#id", "toString");
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = {"", " \t\n"})
  void blankKeyIsRefused(String key) {
    assertRefusedEitherWay(key);
  }

  @Test
  void keyThatRedisCouldNotStoreVerbatimIsRefused() {
    assertRefusedEitherWay("order:" + "🔒".charAt(0));
  }

  @Test
  void keyOverFourKibibytesOfUtf8IsRefused() {
    assertRefusedEitherWay("k".repeat(4097));
    assertRefusedEitherWay("锁".repeat(1366));
  }

  @ParameterizedTest
  @ValueSource(strings = {"#id", "' + 1 + '", "#{1 + 1}", "${spring.data.redis.port}", " 订单 {7} "})
  void argumentReachesRedisAsItsOwnText(String id) {
    assertThat(orders.pay(id, () -> locksInRedis(""))).containsExactly("order:" + id);
  }

  @Test
  void defaultKeyNamesTheClassAndMethod() {
    assertThat(orders.closeBooks(() -> locksInRedis("")))
        .containsExactly(Orders.class.getName() + ".closeBooks");
  }

  @Test
  void applicationsWithDifferentPrefixesDoNotShareLocks() {
    var properties = with(redis.springProperties(), "distributed-lock.key-prefix", "billing/");
    try (Fleet billing = new Fleet(1, properties);
        LockHandle lock = billing.hold(0, "invoice")) {
      assertThat(redis.commands().exists("billing/invoice")).isOne();
      assertThat(fleet.isFree(0, lock.key())).isTrue();
    }
  }

  private void assertRefusedEitherWay(String key) {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> fleet.locked(0).failFast(key, mustNotRun()));
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> fleet.locks(0).tryAcquire(key));
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> fleet.locks(0).acquire(key, Duration.ZERO));
  }
}
