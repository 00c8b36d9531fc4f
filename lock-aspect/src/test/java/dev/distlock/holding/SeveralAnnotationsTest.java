package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static dev.distlock.support.Locked.mustNotRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLockException;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockMode;
import dev.distlock.LockUnavailableException;
import dev.distlock.WhenBusy;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import dev.distlock.support.Locked.Body;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.AliasFor;
import reactor.core.publisher.Mono;

class SeveralAnnotationsTest extends OnRedis {

  @Retention(RetentionPolicy.RUNTIME)
  @Repeatable(Composites.class)
  @DistributedLock(key = "#p0")
  @interface Composite {
    @AliasFor(annotation = DistributedLock.class)
    String key() default "#p0";
  }

  @Retention(RetentionPolicy.RUNTIME)
  @interface Composites {
    Composite[] value();
  }

  static class Orders {
    @DistributedLock(key = "#tenant", mode = LockMode.SHARED)
    @DistributedLock(key = "#order", condition = "#order != null")
    public <T, E extends Exception> T edit(String tenant, String order, Body<T, E> body) throws E {
      return body.run();
    }

    @DistributedLock(key = "#first", whenBusy = WhenBusy.SKIP, minHoldTime = "1m")
    @DistributedLock(key = "#second", fallback = "instead")
    public Optional<Object> answered(String first, String second, Supplier<Object> fallback) {
      return Optional.of("ran");
    }

    Optional<Object> instead(String first, String second, Supplier<Object> fallback) {
      return Optional.of(fallback.get());
    }

    @DistributedLock(key = "#first", interruptOnLoss = false, leaseTime = "1s")
    @DistributedLock(key = "#second", leaseTime = "1s")
    public <T, E extends Exception> T halfCalm(String first, String second, Body<T, E> body)
        throws E {
      return body.run();
    }

    @DistributedLock(key = "#first")
    @DistributedLock(key = "#second", waitTime = "20s")
    public Mono<Object> mono(String first, String second) {
      return Mono.deferContextual(context -> Mono.just(context.get(LockHandle.class).keys()));
    }

    @DistributedLock(key = "#first")
    @DistributedLock(key = "#second")
    public CompletableFuture<String> future(
        String first, String second, CompletableFuture<String> work) {
      return work;
    }

    @DistributedLock(key = "#first")
    @DistributedLock(key = "#second", waitTime = "20s", minHoldTime = "1m")
    public void rests(String first, String second) {}

    @Composite
    @DistributedLock(key = "#second")
    public void composedFirst(String first, String second) {}
  }

  static class OnlyComposites {
    @Composite
    @Composite(key = "#p1")
    public void run(String first, String second) {}
  }

  static class SecondIsWrong {
    @DistributedLock(key = "'a'")
    @DistributedLock(key = "#typo")
    public void run() {}
  }

  static class CallsItselfWithHalfTheLocks {
    @DistributedLock(key = "'a'")
    public void outer() {
      inner();
    }

    @DistributedLock(key = "'a'")
    @DistributedLock(key = "'b'")
    public void inner() {}
  }

  private final Orders orders;

  // The second sorts ahead of the first, so that the order written shows.
  private String first;
  private String second;

  SeveralAnnotationsTest() {
    super(Orders.class, OnlyComposites.class);
    orders = fleet.node(0).bean(Orders.class);
  }

  @BeforeEach
  void chooseKeys() {
    first = "z" + freshKey();
    second = "a" + freshKey();
  }

  private void assertBusyOn(String key, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(
            LockBusyException.class, busy -> assertThat(busy.key()).isEqualTo(key));
  }

  private void awaitBothFree() {
    eventually().until(() -> fleet.isFree(1, first) && fleet.isFree(1, second));
  }

  @Test
  void eachLockHasItsOwnModeAndTheHandleCoversBoth() {
    Orders elsewhere = fleet.node(1).bean(Orders.class);
    orders.edit(
        first,
        second,
        () -> {
          assertThat(elsewhere.edit(first, freshKey(), () -> "ran")).isEqualTo("ran");
          assertBusyOn(second, () -> elsewhere.edit(first, second, mustNotRun()));
          assertThat(fleet.isFree(2, first)).isFalse();
          return assertThat(fleet.locks(0).current().keys()).containsExactly(second, first);
        });
    awaitBothFree();
  }

  @Test
  void falseConditionLeavesOutOnlyItsOwnLock() {
    assertThat(orders.edit(first, null, () -> fleet.locks(0).current().keys()))
        .containsExactly(first);
  }

  @Test
  void locksAreTakenInTheOrderWrittenAlsoThroughUsersAnnotations() {
    OnlyComposites composites = fleet.node(0).bean(OnlyComposites.class);
    try (LockHandle later = fleet.hold(1, second)) {
      try (LockHandle earlier = fleet.hold(1, first)) {
        assertBusyOn(earlier.key(), () -> orders.edit(first, second, mustNotRun()));
        assertBusyOn(earlier.key(), () -> orders.composedFirst(first, second));
        assertBusyOn(earlier.key(), () -> composites.run(first, second));
      }
      assertBusyOn(later.key(), () -> composites.run(first, second));
    }
  }

  @Test
  void refusedAnnotationAnswersAfterTheEarlierKeyIsFreedWithNoMinimumHold() {
    try (LockHandle later = fleet.hold(1, second)) {
      assertThat(orders.answered(first, later.key(), () -> fleet.isFree(0, first))).contains(true);
    }
    try (LockHandle earlier = fleet.hold(1, first)) {
      assertThat(orders.answered(earlier.key(), second, () -> "fell back")).isEmpty();
    }
    assertThat(orders.answered(first, second, () -> "fell back")).contains("ran");
    assertThat(fleet.isFree(1, first)).isFalse();
    assertThat(fleet.isFree(1, second)).isTrue();
  }

  @Test
  void twoAnnotationsThatComeOutAtOneKeyReenterButDoNotUpgrade() {
    assertThat(orders.mono(first, first).block(PATIENCE)).isEqualTo(List.of(first));
    assertThatThrownBy(() -> orders.edit(first, first, mustNotRun()))
        .hasMessageContaining("held SHARED");
    awaitBothFree();
  }

  @Test
  void lossOfEitherKeyFailsTheCallAndInterruptsAsItsOwnAnnotationSays() {
    List<Boolean> interrupted = new ArrayList<>();
    for (String lost : List.of(first, second)) {
      assertThatThrownBy(
              () ->
                  orders.halfCalm(
                      first,
                      second,
                      () -> {
                        CompletableFuture<Object> told = new CompletableFuture<>();
                        fleet.locks(0).current().onLost(() -> told.complete(lost));
                        fleet.evict(lost);
                        told.join();
                        return interrupted.add(Thread.currentThread().isInterrupted());
                      }))
          .isInstanceOf(LockLostException.class)
          .hasMessageContaining(lost);
    }
    assertThat(interrupted).containsExactly(false, true);
  }

  @Test
  void publisherThatIsCancelledWhileItWaitsForTheSecondFreesTheFirst() {
    try (LockHandle later = fleet.hold(1, second)) {
      var subscription = orders.mono(first, later.key()).subscribe();
      fleet.awaitLine(second, 1);
      assertThat(fleet.isFree(1, first)).isFalse();

      subscription.dispose();

      eventually().until(() -> fleet.isFree(1, first));
    }
  }

  @Test
  void futureKeepsBothUntilItEnds() {
    CompletableFuture<String> work = new CompletableFuture<>();
    CompletableFuture<String> result = orders.future(first, second, work);
    assertThat(fleet.isFree(1, first) || fleet.isFree(1, second)).isFalse();

    work.complete("done");

    assertThat(result.join()).isEqualTo("done");
    assertThat(fleet.isFree(1, first) && fleet.isFree(1, second)).isTrue();
  }

  @Test
  void startUpChecksEveryAnnotation() {
    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, SecondIsWrong.class))
        .hasStackTraceContaining("#typo");
    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, CallsItselfWithHalfTheLocks.class))
        .hasStackTraceContaining("allow-self-calls");
  }

  @Test
  void keyLostWhileWaitingForTheNextRefusesTheCallAndOwesNoMinimumHold() {
    String first = freshKey();
    String second = freshKey();
    LockHandle blocker = fleet.hold(1, second);
    LockEngine engine = fleet.node(0).bean(LockRuntime.class).engine();
    long losses = engine.losses();
    var call =
        fleet.enqueue(
            0,
            second,
            () -> catchThrowable(() -> fleet.node(0).bean(Orders.class).rests(first, second)));
    fleet.evict(first);
    eventually().until(() -> engine.losses() > losses);

    blocker.close();

    assertThat(call.result()).isInstanceOf(LockUnavailableException.class);
    assertThat(fleet.isFree(1, second)).isTrue();
  }

  @Test
  void sharedCallUnderAWriterCannotTakeTheKeyExclusively() {
    String key = freshKey();
    Locked locked = fleet.locked(0);

    assertThatThrownBy(
            () ->
                locked.failFast(
                    key, () -> locked.shared(key, () -> locked.failFast(key, Locked.mustNotRun()))))
        .isExactlyInstanceOf(DistributedLockException.class)
        .hasMessageContaining("SHARED");
  }
}
