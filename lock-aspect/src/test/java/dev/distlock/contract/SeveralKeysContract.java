package dev.distlock.contract;

import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.support.Fleet;
import dev.distlock.support.Locked;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

interface SeveralKeysContract extends Topic {

  private static List<String> sortedKeys(int count) {
    return Stream.generate(Fleet::freshKey).limit(count).sorted().toList();
  }

  @Test
  default void keysAreTakenOnceEachAndHaveTheirOwnTokens() {
    List<String> keys = sortedKeys(2);
    String[] repeated = {keys.get(1), keys.get(0), keys.get(1)};
    Locked.Body<LockHandle, RuntimeException> body =
        () -> {
          assertTaken(repeated);
          return fleet().locks(A).current();
        };

    LockHandle lock = fleet().locked(A).failFast(repeated, body);

    assertThat(lock.keys()).isEqualTo(keys);
    assertThatIllegalStateException().isThrownBy(lock::fencingToken);
    for (String key : keys) {
      try (LockHandle next = fleet().hold(B, key)) {
        assertThat(next.fencingToken()).isGreaterThan(lock.fencingToken(key));
      }
    }
  }

  @Test
  default void oneBusyKeyRefusesTheCallAndLeavesTheOthersFree() {
    List<String> keys = sortedKeys(3);
    try (LockHandle holder = fleet().hold(B, keys.get(1))) {
      assertThatThrownBy(() -> fleet().locked(A).failFast(keys, mustNotRun()))
          .isInstanceOfSatisfying(
              LockBusyException.class, busy -> assertThat(busy.key()).isEqualTo(holder.key()));
      assertFree(keys.get(0), keys.get(2));
    }
  }

  @Test
  default void overlappingKeysInAnyOrderNeitherDeadlockNorOverlap() {
    List<String> keys = sortedKeys(4);
    Set<String> inUse = Collections.synchronizedSet(new HashSet<>());

    inParallel(
        6,
        thread -> {
          Random random = new Random(thread);
          List<String> shuffled = new ArrayList<>(keys);
          for (int i = 0; i < 20; i++) {
            Collections.shuffle(shuffled, random);
            List<String> mine = shuffled.subList(0, 2 + random.nextInt(2));
            Locked.Body<Boolean, RuntimeException> use =
                () -> {
                  assertThat(mine.stream().allMatch(inUse::add)).isTrue();
                  LockSupport.parkNanos(50_000);
                  return inUse.removeAll(mine);
                };
            fleet().locked(thread).waiting(mine, use);
          }
        });

    eventually().untilAsserted(() -> assertFree(keys.toArray(String[]::new)));
  }

  @Test
  default void losingOneKeyLosesTheLock() {
    List<String> keys = sortedKeys(2);
    LockHandle lock = fleet().locks(A).acquire(keys, EXCLUSIVE.withLeaseTime(Locked.SHORT_LEASE));

    fleet().evict(keys.get(1));

    eventually().until(() -> !lock.isHeld());
    assertThatThrownBy(lock::close)
        .isInstanceOfSatisfying(
            LockLostException.class, lost -> assertThat(lost.key()).isEqualTo(keys.get(1)));
    assertFree(keys.get(0), keys.get(1));
  }

  @Test
  default void nestedCallFreesOnlyTheKeysThatItAdded() {
    List<String> keys = sortedKeys(2);
    Locked locked = fleet().locked(A);

    locked.failFast(
        keys.get(0),
        () -> {
          assertThat(locked.failFast(keys, () -> fleet().isFree(B, keys.get(1)))).isFalse();
          assertTaken(keys.get(0));
          assertFree(keys.get(1));
          return null;
        });
  }
}
