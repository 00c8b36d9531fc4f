package dev.distlock.holding;

import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.support.Background;
import dev.distlock.support.Locked;
import io.lettuce.core.SetArgs;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A fleet can move from its own SETNX code to the annotation one node at a time. */
class HandWrittenLockTest extends OnRedis {

  private boolean setNx(String key) {
    return redis.commands().set("lock:" + key, "legacy", SetArgs.Builder.nx().px(60_000)) != null;
  }

  @Test
  void annotationKeepsHandWrittenCodeOutInEitherMode() {
    String key = freshKey();

    assertThat(fleet.locked(0).failFast(key, () -> setNx(key))).isFalse();
    assertThat(fleet.locked(0).shared(key, () -> setNx(key))).isFalse();

    assertThat(setNx(key)).isTrue();
  }

  @Test
  void handWrittenLockKeepsTheAnnotationOutAndIsLeftUntouched() {
    String key = freshKey();
    setNx(key);

    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> fleet.locked(0).failFast(key, mustNotRun()));
    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> fleet.acquire(0, key, LockOptions.defaults().shared()));

    assertThat(redis.commands().get("lock:" + key)).isEqualTo("legacy");
  }

  @Test
  void waiterEntersAfterAHandWrittenReleaseThatTellsNobody() {
    String key = freshKey();
    setNx(key);
    Background<LockHandle> waiter = fleet.enqueue(0, key, LockOptions.defaults());
    fleet.awaitLine(key, 1);
    assertThat(waiter.isDone()).isFalse();

    redis.commands().del("lock:" + key);

    waiter.result().close();
  }

  @Test
  void lockIsAStringThatExpiresAndNeverRepeatsItsValue() {
    String key = freshKey();
    Locked.Body<String, RuntimeException> readOwner =
        () -> {
          assertThat(redis.commands().pttl("lock:" + key)).isBetween(20_000L, 30_000L);
          return redis.commands().get("lock:" + key);
        };

    List<String> owners =
        IntStream.range(0, 6)
            .mapToObj(node -> fleet.locked(node).failFast(key, readOwner))
            .toList();

    assertThat(owners).doesNotContainNull().doesNotHaveDuplicates();
  }
}
