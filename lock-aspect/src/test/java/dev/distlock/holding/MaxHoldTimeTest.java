package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import dev.distlock.DistributedLock;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockOptions;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import dev.distlock.support.Locked.Body;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class MaxHoldTimeTest extends OnRedis {

  private static final Duration LIMIT = Duration.ofMillis(200);

  static class Capped {
    @DistributedLock(key = "#key", maxHoldTime = "200ms")
    public <T, E extends Exception> T plain(String key, Body<T, E> body) throws E {
      return body.run();
    }

    @DistributedLock(key = "#key", maxHoldTime = "0")
    public <T, E extends Exception> T unlimited(String key, Body<T, E> body) throws E {
      return body.run();
    }

    @DistributedLock(key = "#key", maxHoldTime = "200ms", leaseTime = "1s")
    public CompletableFuture<String> future(String key, CompletableFuture<String> work) {
      return work;
    }

    @DistributedLock(key = "#key", maxHoldTime = "200ms")
    public Mono<Object> mono(String key, Mono<Object> work) {
      return work;
    }
  }

  static class NoUnit {
    @DistributedLock(maxHoldTime = "30")
    public void run() {}
  }

  private final Capped capped;

  MaxHoldTimeTest() {
    super(Capped.class);
    capped = fleet.node(0).bean(Capped.class);
  }

  @Test
  void localStoreFreesTheKeyOfWorkThatNeverEndsOneLeaseLater() {
    try (LockNode local = LockNode.start(LockNode.LOCAL, Capped.class)) {
      var never = local.bean(Capped.class).future("key", new CompletableFuture<>());

      local.locks().acquire("key", PATIENCE).close();

      assertThat(never).isCompletedExceptionally();
    }
  }

  private static Object hang() throws InterruptedException {
    return new CountDownLatch(1).await(PATIENCE.toSeconds(), SECONDS);
  }

  private static void assertStuckInHang(Throwable lost) {
    assertThat(lost).isInstanceOf(LockLostException.class).hasMessageContaining("maxHoldTime");
    assertThat(lost.getSuppressed()[0]).hasMessageContaining("maxHoldTime of 200 ms");
    assertThat(lost.getSuppressed()[0].getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("hang"));
  }

  /** Returns once a limit that begins now has passed, and so has each that began earlier. */
  private boolean outlastLimit() {
    return catchThrowable(() -> capped.plain(freshKey(), MaxHoldTimeTest::hang))
        instanceof LockLostException;
  }

  @Test
  void hungMethodIsInterruptedAndShownWhereItWasStuck() {
    String key = freshKey();
    try (CapturedLog log = new CapturedLog(Level.WARN)) {
      Throwable lost = catchThrowable(() -> capped.plain(key, MaxHoldTimeTest::hang));

      assertStuckInHang(lost);
      assertThat(lost).hasCauseInstanceOf(InterruptedException.class);
      assertThat(fleet.isFree(1, key)).isTrue();
      eventually().until(() -> !log.about(key).isEmpty());
      assertThat(log.linesAbout(key))
          .containsExactly("Lock '" + key + "' reached its maxHoldTime of 200 ms");
      assertThat(log.about(key).get(0).getThrowableProxy().getStackTraceElementProxyArray())
          .anyMatch(frame -> frame.getStackTraceElement().getMethodName().equals("hang"));
    }
  }

  @Test
  void futureThatNeverEndsFailsAtTheLimitAndKeepsItsKeyForOneMoreLease() {
    String key = freshKey();
    CompletableFuture<String> work = new CompletableFuture<>();

    Throwable lost = catchThrowable(capped.future(key, work)::join).getCause();

    assertThat(fleet.isFree(0, key)).isFalse();
    assertThat(lost).isInstanceOf(LockLostException.class).hasMessageContaining("maxHoldTime");
    assertThat(lost.getSuppressed()[0]).hasMessageContaining("waiting for asynchronous work");
    fleet.locks(1).acquire(key, PATIENCE).close();
    work.complete("late");
  }

  @Test
  void blockedPublisherIsCancelledAndShownOnItsSchedulersThread() {
    String key = freshKey();
    Mono<Object> work =
        Mono.fromCallable(() -> (Object) catchThrowable(MaxHoldTimeTest::hang))
            .subscribeOn(Schedulers.boundedElastic());

    assertStuckInHang(catchThrowable(() -> capped.mono(key, work).block(PATIENCE)));
    eventually().until(() -> fleet.isFree(1, key));
  }

  @Test
  void handleIsLostAtItsLimit() {
    LockHandle lock = fleet.acquire(0, freshKey(), LockOptions.defaults().withMaxHoldTime(LIMIT));

    eventually().until(() -> !lock.isHeld());

    assertThatThrownBy(lock::close).hasMessageContaining("maxHoldTime");
  }

  @Test
  void limitOfAnInnerCallEndsWithThatCall() {
    String key = freshKey();

    assertThat(capped.unlimited(key, () -> capped.plain(key, () -> true) && outlastLimit()))
        .isTrue();
  }

  @Test
  void innerCallThatHangsLosesTheKeyForItsCallerToo() {
    String key = freshKey();

    assertStuckInHang(
        catchThrowable(
            () ->
                capped.unlimited(
                    key, () -> catchThrowable(() -> capped.plain(key, MaxHoldTimeTest::hang)))));
  }

  @Test
  void propertyLimitsEveryLockThatDoesNotSayZero() {
    var properties = with(LockNode.LOCAL, "distributed-lock.max-hold-time", "200 MS");
    try (LockNode node = LockNode.start(properties, Locked.class, Capped.class)) {
      assertStuckInHang(
          catchThrowable(() -> node.bean(Locked.class).failFast("a", MaxHoldTimeTest::hang)));
      assertThat(node.bean(Capped.class).unlimited("a", this::outlastLimit)).isTrue();
    }
  }

  @Test
  void badLimitStopsStartUp() {
    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, NoUnit.class))
        .hasStackTraceContaining("maxHoldTime '30' is refused");
    assertThatThrownBy(
            () -> LockNode.start(with(LockNode.LOCAL, "distributed-lock.max-hold-time", "-1s")))
        .hasStackTraceContaining("distributed-lock.max-hold-time");
  }
}
