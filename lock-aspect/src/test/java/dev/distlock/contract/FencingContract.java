package dev.distlock.contract;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.inParallel;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.support.Locked;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

interface FencingContract extends Topic {

  @Test
  default void tokensRiseWithEveryHolderOnEitherNode() {
    String key = freshKey();
    List<Long> tokens = new CopyOnWriteArrayList<>();

    inParallel(
        6,
        thread -> {
          DistributedLocks locks = fleet().locks(thread);
          for (int i = 0; i < 100; i++) {
            fleet().locked(thread).waiting(key, () -> tokens.add(locks.current().fencingToken()));
          }
        });

    assertThat(tokens).hasSize(600).isSorted().doesNotHaveDuplicates();
  }

  @Test
  default void successorOfALostLockHasAHigherToken() {
    String key = freshKey();
    LockHandle former = fleet().acquire(A, key, EXCLUSIVE.withLeaseTime(Locked.SHORT_LEASE));
    fleet().evict(key);

    try (LockHandle successor = fleet().locks(B).acquire(key, PATIENCE)) {
      assertThat(successor.fencingToken()).isGreaterThan(former.fencingToken());
    }
    assertThatExceptionOfType(LockLostException.class).isThrownBy(former::close);
  }
}
