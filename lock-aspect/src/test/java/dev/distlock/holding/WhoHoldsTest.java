package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.WhenBusy;
import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.Background;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.Locked;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Messages and logs that say why a method did not run. */
class WhoHoldsTest extends OnRedis {

  private static final String FAIL_FAST = Locked.class.getName() + ".failFast";
  private static final String JOBS = Jobs.class.getName();

  static class Jobs {
    @DistributedLock(key = "#key", whenBusy = WhenBusy.SKIP, condition = "#key != null")
    public Mono<String> skipping(String key) {
      return Mono.just("ran");
    }

    @DistributedLock(key = "#key", fallback = "instead")
    public String fallingBack(String key) {
      return "ran";
    }

    String instead(String key, LockBusyException busy) {
      assertThat(busy).hasStackTraceContaining("It is held by " + busy.holder());
      return busy.getMessage() + " | " + busy.getSuppressed()[0].getMessage();
    }
  }

  private final Jobs jobs;

  WhoHoldsTest() {
    super(Jobs.class);
    jobs = fleet.node(0).bean(Jobs.class);
  }

  @Test
  void holderOnAnotherNodeIsNamedByProcessAndHost() {
    String key = freshKey();

    assertThat(fleet.locked(1).failFast(key, () -> jobs.fallingBack(key)))
        .startsWith(
            "Lock '"
                + key
                + "' is busy: someone else holds it. Try again later, or allow a longer waitTime | ")
        .contains("held by process " + ProcessHandle.current().pid() + " on host '");
  }

  @Test
  void holderOnThisNodeIsNamedByMethodAndThreadToCallersAndOperators() {
    String key = freshKey();
    String holder = FAIL_FAST + " on thread '" + Thread.currentThread().getName() + "'";

    fleet
        .locked(0)
        .failFast(
            key,
            () -> {
              assertThat(Background.start(() -> jobs.fallingBack(key)).result())
                  .contains("allow a longer waitTime", "work on another thread does not re-enter")
                  .endsWith(" | It is held by " + holder)
                  .containsOnlyOnce("held by");
              return assertThat(fleet.node(0).bean(LockRuntime.class).engine().activity())
                  .extracting(KeyActivity::heldBy)
                  .contains(holder);
            });
  }

  @Test
  void callerThatWaitsForItsOwnThreadIsToldSo() {
    try (LockHandle own = fleet.hold(0, freshKey())) {
      assertThat(jobs.fallingBack(own.key()))
          .contains("DistributedLocks.acquire", "the caller's own thread")
          .doesNotContain("Try again");
    }
  }

  @Test
  void callerIsToldWhichKeysItKeepsAlready() {
    String kept = freshKey();
    try (LockHandle other = fleet.hold(1, freshKey())) {
      assertThat(fleet.locked(0).failFast(kept, () -> jobs.fallingBack(other.key())))
          .containsSubsequence("deadlocked", " | ", "The caller keeps '" + kept + "'")
          .containsOnlyOnce(kept);
    }
  }

  @Test
  void debugLogFollowsACallAndKeepsItsKeyOnOneLine() {
    String id = freshKey();
    String key = id + "\nforged";
    String lock = "Lock '" + id + "\\u000aforged' ";
    try (CapturedLog log = new CapturedLog(Level.DEBUG)) {
      fleet.locked(0).failFast(key, () -> jobs.skipping(key).block(PATIENCE));

      assertThat(log.linesAbout(id))
          .containsExactly(
              lock + "is asked for by " + FAIL_FAST + ", which waits up to 0 ms",
              lock + "was acquired by " + FAIL_FAST + " after N ms",
              lock + "is asked for by " + JOBS + ".skipping, which waits up to 0 ms",
              lock + "was re-entered by " + JOBS + ".skipping after N ms",
              lock + "was released by " + FAIL_FAST + " after N ms");
    }
  }

  @Test
  void debugLogSaysWhyAMethodDidNotRunOrTookNoLock() {
    String key = freshKey();
    redis.commands().set("lock:" + key, "secret");
    String refused =
        "Lock '"
            + key
            + "' was not acquired by "
            + JOBS
            + ".%s after N ms: it is held by another program. The call %s";
    try (CapturedLog log = new CapturedLog(Level.DEBUG)) {
      jobs.skipping(key).block(PATIENCE);
      jobs.fallingBack(key);
      jobs.skipping(null).block(PATIENCE);

      assertThat(log.linesAbout(" not "))
          .containsExactly(
              refused.formatted("skipping", "is skipped"),
              refused.formatted("fallingBack", "falls back to instead"),
              "A lock is not taken by " + JOBS + ".skipping, because its condition is false");
    }
  }
}
