package dev.distlock.holding;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockKeyException;
import dev.distlock.LockOptions;
import dev.distlock.support.Background;
import dev.distlock.support.Locked;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ManyKeysTest extends OnRedis {

  private static final Pattern SCRIPT_CALLS = Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)");

  static class Bank {
    @DistributedLock(key = "{'acct:' + #from, 'acct:' + #to}", waitTime = "20s")
    public void transfer(int from, int to, long[] balances) {
      long source = balances[from];
      long target = balances[to];
      LockSupport.parkNanos(50_000);
      balances[from] = source - 1;
      balances[to] = target + 1;
    }
  }

  private final Locked locked = fleet.locked(0);

  ManyKeysTest() {
    super(Bank.class);
  }

  private static List<String> keys(String start, int count) {
    return IntStream.range(0, count).mapToObj(number -> start + number).toList();
  }

  @Test
  void transfersInOppositeDirectionsOnThreeNodesAllComplete() {
    long[] balances = new long[2];

    inParallel(
        9,
        thread -> {
          Bank bank = fleet.node(thread).bean(Bank.class);
          for (int i = 0; i < 100; i++) {
            bank.transfer(thread % 2, 1 - thread % 2, balances);
          }
        });

    // Five threads pay one way and four the other.
    assertThat(balances).containsExactly(-100, 100);
  }

  @Test
  void tenThousandKeysAreAllTakenAndAllFreed() {
    String start = freshKey();

    int taken = locked.waiting(keys(start, 10_000), () -> locksInRedis(start).size());

    assertThat(taken).isEqualTo(10_000);
    assertThat(locksInRedis(start)).isEmpty();
  }

  @Test
  void moreThanTenThousandKeysAreRefused() {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> locked.failFast(keys(freshKey(), 10_001), mustNotRun()))
        .withMessageContainingAll("at most 10000", "10001");
  }

  @Test
  void noKeysAtAllIsRefusedWithAPointerToCondition() {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> locked.failFast(List.of(), mustNotRun()))
        .withMessageContaining("condition");
  }

  @Test
  void hundredFreeKeysShareTheirScriptCalls() {
    redis.commands().configResetstat();

    // Where one batch ends depends on thread scheduling, so this takes the mean of many calls.
    int rounds = 20;
    for (int i = 0; i < rounds; i++) {
      locked.failFast(keys(freshKey(), 100), () -> "done");
    }

    int calls =
        SCRIPT_CALLS
            .matcher(redis.commands().info("commandstats"))
            .results()
            .mapToInt(match -> Integer.parseInt(match.group(1)))
            .sum();
    assertThat(calls).isBetween(2 * rounds, 10 * rounds);
  }

  @Test
  void waitThatEndsWithOneKeyBusyFreesThoseAlreadyTaken() {
    String start = freshKey();
    LockOptions briefly = LockOptions.defaults().withWaitTime(Duration.ofMillis(200));
    try (LockHandle holder = fleet.hold(1, start + 50)) {
      assertThatExceptionOfType(LockBusyException.class)
          .isThrownBy(() -> fleet.locks(0).acquire(keys(start, 100), briefly));

      assertThat(locksInRedis(start)).containsExactly(holder.key());
    }
  }

  @Test
  void interruptedWaitFreesThoseAlreadyTaken() {
    String start = freshKey();
    try (LockHandle holder = fleet.hold(1, start + 5)) {
      Background<Throwable> waiter =
          Background.start(
              () -> catchThrowable(() -> locked.waiting(keys(start, 10), mustNotRun())));
      fleet.awaitLine(holder.key(), 1);

      waiter.interrupt();

      assertThat(waiter.result()).isInstanceOf(LockInterruptedException.class);
      eventually().until(() -> locksInRedis(start).equals(List.of(holder.key())));
    }
  }
}
