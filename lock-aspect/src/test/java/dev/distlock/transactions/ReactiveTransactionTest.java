package dev.distlock.transactions;

import static dev.distlock.async.LockedApp.until;
import static dev.distlock.async.Publishers.HANDLE;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.async.Publishers;
import dev.distlock.internal.reactive.ReactorHooks;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ReactiveTransactionTest {

  enum Nesting {
    ONE_METHOD,
    ANNOTATION_INSIDE_THE_LOCK,
    OPERATOR_INSIDE_THE_LOCK,
    ANNOTATION_AROUND_THE_LOCK,
    OPERATOR_AROUND_THE_LOCK
  }

  @RegisterExtension
  static final LockedApp APP = new LockedApp(R2dbc.class, R2dbc.Calls.class, Publishers.class);

  private final R2dbc database = APP.bean(R2dbc.class);
  private final R2dbc.Calls calls = APP.bean(R2dbc.Calls.class);
  private final Publishers locked = APP.bean(Publishers.class);
  private final TransactionalOperator operator = TransactionalOperator.create(database);
  private final String key = LockedApp.newKey();
  private final Mono<Integer> increment = database.increment(key);
  private final Mono<Void> deleteKey = Mono.fromRunnable(() -> APP.delete(key));
  private final Sinks.Empty<Void> commitGate = Sinks.empty();

  @AfterEach
  void stopDelaying() {
    database.beforeEachRollback(Mono.empty());
    database.beforeEachCommit(Mono.empty());
  }

  private <T> Mono<T> run(Nesting nesting, Mono<T> work) {
    UnaryOperator<Mono<T>> slowly = call -> call.delayElement(Duration.ofMillis(5));
    return switch (nesting) {
      case ONE_METHOD -> calls.lockedTransaction(key, work);
      case ANNOTATION_INSIDE_THE_LOCK -> locked.waiting(key, calls.transaction(work));
      case OPERATOR_INSIDE_THE_LOCK -> locked.waiting(key, operator.transactional(work));
      case ANNOTATION_AROUND_THE_LOCK -> calls.transaction(slowly.apply(locked.waiting(key, work)));
      case OPERATOR_AROUND_THE_LOCK ->
          operator.transactional(slowly.apply(locked.waiting(key, work)));
    };
  }

  @Test
  void minimumHoldIsDroppedOnlyByAFailureThatCommittedNothing() {
    Mono<Integer> failing = Mono.error(new IllegalStateException());
    for (Mono<?> nothingCommitted :
        List.of(
            locked.submitting(key, failing),
            locked.submitting(key, calls.transaction(increment.then(failing))),
            calls.transaction(locked.submitting(key, increment).then(failing)))) {
      assertThatThrownBy(nothingCommitted::block).isInstanceOf(IllegalStateException.class);
      assertThat(APP.isLocked(key)).isFalse();
    }

    assertThatThrownBy(locked.submitting(key, calls.transaction(increment).then(failing))::block)
        .isInstanceOf(IllegalStateException.class);
    assertThat(APP.isLocked(key)).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void lockIsHeldUntilTheCommitHasEnded(Nesting nesting) {
    database.beforeEachCommit(commitGate.asMono());
    var result = run(nesting, increment).toFuture();
    awaitCommit();

    assertThat(APP.locks().tryAcquire(key)).isEmpty();
    commitGate.tryEmitEmpty();
    assertThat(result.join()).isOne();
    assertCommittedAndFree(1);
  }

  @ParameterizedTest
  @EnumSource
  void noUpdateIsLost(Nesting nesting) {
    Flux.range(0, 24).flatMap(caller -> run(nesting, increment), 8).blockLast();

    assertCommittedAndFree(24);
  }

  @ParameterizedTest
  @EnumSource
  void errorRollsBackAndFreesTheLock(Nesting nesting) {
    RuntimeException failure = new IllegalStateException();

    assertThatThrownBy(run(nesting, increment.then(Mono.error(failure)))::block).isSameAs(failure);
    assertCommittedAndFree(0);
  }

  @ParameterizedTest
  @EnumSource
  void keyThatVanishedAMomentAgoRollsBack(Nesting nesting) {
    assertLostAndRolledBack(run(nesting, increment.then(deleteKey)));
  }

  @ParameterizedTest
  @EnumSource
  void commitIsConfirmedAfterTheApplicationHasResetEveryHook(Nesting nesting) {
    Hooks.resetOnEachOperator();

    assertLostAndRolledBack(run(nesting, increment.then(deleteKey)));
    assertThat(run(nesting, increment).block()).isOne();
  }

  enum OtherHook {
    DEBUG,
    LIFTING,
    CHECKPOINTING,
    WRAPPING
  }

  /** The other hook goes first, so the library's sees only what that one made of each operator. */
  @ParameterizedTest
  @EnumSource
  void commitIsConfirmedAndCancelledCodeKeepsItsKeyBesideAnotherOperatorHook(OtherHook other) {
    String ours = ReactorHooks.class.getName();
    Function<Publisher<Object>, Publisher<Object>> hook = operatorHook(ours);
    Hooks.resetOnEachOperator(ours);
    switch (other) {
      case DEBUG -> Hooks.onOperatorDebug();
      case LIFTING -> Hooks.onEachOperator("other", Operators.lift((source, actual) -> actual));
      case CHECKPOINTING ->
          Hooks.onEachOperator(
              "other",
              each -> each instanceof Mono<Object> mono ? mono.checkpoint("traced") : each);
      case WRAPPING -> Hooks.onEachOperator("other", ReactiveTransactionTest::wrapped);
    }
    Hooks.onEachOperator(ours, hook);
    try {
      Mono<Integer> hooked = database.increment(key);
      assertLostAndRolledBack(run(Nesting.ONE_METHOD, hooked.then(deleteKey)));
      assertThat(run(Nesting.ONE_METHOD, hooked).block()).isOne();
      assertCancelledCodeKeepsItsKey();
    } finally {
      Hooks.resetOnOperatorDebug();
      Hooks.resetOnEachOperator("other");
    }
  }

  private void assertCancelledCodeKeepsItsKey() {
    CompletableFuture<?> entered = new CompletableFuture<>();
    CompletableFuture<String> leave = new CompletableFuture<>();
    Mono<String> blocking =
        Mono.fromCallable(
                () -> {
                  entered.complete(null);
                  return leave.join();
                })
            .subscribeOn(Schedulers.boundedElastic());
    Disposable call = locked.mono(key, blocking).subscribe();
    entered.join();

    call.dispose();

    assertThat(APP.locks().tryAcquire(key)).isEmpty();
    leave.complete("left");
    APP.awaitFree(key);
  }

  @Test
  void callerIsNotRefusedByItsOwnCallThatTimedOutWhileWaitingForAnotherKey() {
    try (LockHandle busy = APP.locks().acquire(key + "z", Duration.ZERO)) {
      Mono<String> several =
          locked
              .waitingForAll(List.of(key, busy.key()), Mono.just("both"))
              .timeout(Duration.ofMillis(100), locked.mono(key, Mono.just("one")));

      assertThat(operator.transactional(several).repeat(2).collectList().block())
          .containsOnly("one");
    }
  }

  private static Function<Publisher<Object>, Publisher<Object>> operatorHook(String name) {
    Map<String, Function<Publisher<Object>, Publisher<Object>>> hooks =
        ReflectionTestUtils.invokeMethod(Hooks.class, "getOnEachOperatorHooks");
    return requireNonNull(requireNonNull(hooks).get(name));
  }

  private static Publisher<Object> wrapped(Publisher<Object> operator) {
    if (!(operator instanceof Mono<Object> mono)) {
      return operator;
    }
    return new MonoOperator<Object, Object>(mono) {
      @Override
      public void subscribe(CoreSubscriber<? super Object> subscriber) {
        source.subscribe(subscriber);
      }
    };
  }

  @ParameterizedTest
  @EnumSource
  void cancelBeforeTheCommitRollsBackAndFreesTheLock(Nesting nesting) {
    cancelWhileWorking(work -> run(nesting, work));

    APP.awaitFree(key);
    assertCommittedAndFree(0);
  }

  @ParameterizedTest
  @EnumSource
  void cancelDuringTheCommitKeepsTheLockUntilItHasEnded(Nesting nesting) {
    database.beforeEachCommit(commitGate.asMono());
    Disposable call = run(nesting, increment).subscribe();
    awaitCommit();

    call.dispose();

    assertThat(APP.locks().tryAcquire(key)).isEmpty();
    commitGate.tryEmitEmpty();
    APP.awaitFree(key);
    assertCommittedAndFree(1);
  }

  @Test
  void lossDuringTheMethodsOwnCommitDoesNotFailTheCall() {
    assertThat(loseDuringCommit(Nesting.ONE_METHOD).join()).isOne();
    assertCommittedAndFree(1);
  }

  @Test
  void lossDuringACommitInsideTheBodyFailsTheCallButNotTheCommit() {
    assertThatThrownBy(loseDuringCommit(Nesting.OPERATOR_INSIDE_THE_LOCK)::join)
        .hasCauseInstanceOf(LockLostException.class);
    assertCommittedAndFree(1);
  }

  private CompletableFuture<Integer> loseDuringCommit(Nesting nesting) {
    database.beforeEachCommit(commitGate.asMono());
    CompletableFuture<LockHandle> handle = new CompletableFuture<>();
    var result = run(nesting, HANDLE.doOnNext(handle::complete).then(increment)).toFuture();
    awaitCommit();

    APP.delete(key);
    until(() -> !handle.join().isHeld());
    // Two round trips, in which a cancel that ignored the commit would arrive.
    APP.locks().acquire(LockedApp.newKey(), Duration.ZERO).close();
    commitGate.tryEmitEmpty();
    return result;
  }

  @ParameterizedTest
  @EnumSource(names = {"ONE_METHOD", "ANNOTATION_AROUND_THE_LOCK"})
  void checkedExceptionIsTheCauseOfARefusedCommit(Nesting nesting) {
    IOException failure = new IOException("thrown by the test");

    assertThatThrownBy(run(nesting, increment.then(deleteKey).then(Mono.error(failure)))::block)
        .isInstanceOf(LockLostException.class)
        .cause()
        .isSameAs(failure);
    assertCommittedAndFree(0);
  }

  @Test
  void parallelBranchesOfATransactionTakeItsKeyInTurn() {
    Mono<Integer> slowly = database.read(key).delayElement(Duration.ofMillis(20));
    Mono<Integer> call = locked.waiting(key, slowly.delayUntil(read -> increment));

    // The first pair races for the key; the second finds it in the transaction.
    Flux<Integer> pair = Mono.zip(call, call).flatMapMany(r -> Flux.just(r.getT1(), r.getT2()));

    assertThat(calls.transaction(pair.repeat(1).collectList()).block(Duration.ofSeconds(20)))
        .containsExactly(0, 1, 2, 3);
    assertCommittedAndFree(4);
  }

  @Test
  void lossRollsBackATransactionThatIsStillWorking() {
    CompletableFuture<Integer> status = new CompletableFuture<>();
    Mono<?> register =
        register(
            new TransactionSynchronization() {
              @Override
              public Mono<Void> afterCompletion(int outcome) {
                return Mono.fromRunnable(() -> status.complete(outcome));
              }
            });

    assertLostAndRolledBack(
        calls.lockedTransaction(key, register.then(increment).then(deleteKey).then(Mono.never())));
    assertThat(status.join()).isEqualTo(TransactionSynchronization.STATUS_ROLLED_BACK);
  }

  @Test
  void callerThatSwallowsTheLossCannotCommit() {
    Mono<Object> losing = locked.mono(key, increment.then(deleteKey).then(Mono.never()));

    assertLostAndRolledBack(calls.transaction(losing.onErrorComplete(LockLostException.class)));
  }

  @Test
  void transactionReentersItsLock() {
    Mono<Integer> call = locked.mono(key, increment);

    calls.transaction(call.then(call)).block();

    assertCommittedAndFree(2);
  }

  @Test
  void optingOutReleasesWhenThePublisherEnds() {
    Mono<Boolean> lockedAfterwards =
        locked.optingOut(key, increment).map(amount -> APP.isLocked(key));

    assertThat(calls.transaction(lockedAfterwards).block()).isFalse();
    assertCommittedAndFree(1);
  }

  @Test
  void callersTransactionCommitsAfterANewOneHasRunInsideTheLock() {
    Mono<Integer> work = calls.newTransaction(increment).then(increment);

    calls.transaction(locked.mono(key, work)).block();

    assertCommittedAndFree(2);
  }

  @Test
  void newTransactionInsideTheLockIsConfirmedThoughTheCallerHasOneToo() {
    Mono<Void> work = calls.newTransaction(increment.then(deleteKey));

    assertLostAndRolledBack(calls.transaction(locked.mono(key, work)));
  }

  @Test
  void lossUnderANewTransactionLetsTheCallersRollBackAndFreeItsOtherLocks() {
    database.beforeEachRollback(Mono.delay(Duration.ofMillis(50)));
    String otherKey = LockedApp.newKey();
    Mono<?> work = calls.newTransaction(increment.then(deleteKey).then(Mono.never()));

    assertLostAndRolledBack(
        calls.transaction(locked.mono(otherKey, Mono.empty()).then(locked.mono(key, work))));
    assertThat(APP.isLocked(otherKey)).isFalse();
  }

  @Test
  void transactionThatIsCancelledWhileSuspendedFreesItsLocksOnceItHasRolledBack() {
    Sinks.Empty<Void> innerRollback = Sinks.empty();
    Sinks.Empty<Void> outerRollback = Sinks.empty();
    AtomicInteger rollbacks = new AtomicInteger();
    database.beforeEachRollback(
        Mono.defer(
            () -> (rollbacks.getAndIncrement() == 0 ? innerRollback : outerRollback).asMono()));

    cancelWhileWorking(
        work -> calls.transaction(locked.mono(key, Mono.empty()).then(calls.newTransaction(work))));

    until(() -> rollbacks.get() == 2);
    assertThat(APP.locks().tryAcquire(key)).isEmpty();
    outerRollback.tryEmitEmpty();
    // The pending rollback keeps the transaction from being garbage.
    APP.awaitFree(key);
    innerRollback.tryEmitEmpty();
  }

  @Test
  void transactionKeepsItsLocksThroughALongSuspension() {
    Mono<Boolean> later = Mono.delay(Duration.ofMillis(200)).map(due -> APP.isLocked(key));

    assertThat(
            calls
                .transaction(locked.mono(key, increment).then(calls.newTransaction(later)))
                .block())
        .isTrue();
    assertCommittedAndFree(1);
  }

  @Test
  void afterCommitCallbackCanTakeTheLockThatTheTransactionRetained() {
    var callback =
        new TransactionSynchronization() {
          @Override
          public Mono<Void> afterCommit() {
            return locked.mono(key, Mono.empty());
          }
        };

    calls.transaction(register(callback).then(locked.mono(key, increment))).block();

    assertCommittedAndFree(1);
  }

  private static Mono<?> register(TransactionSynchronization callback) {
    return TransactionSynchronizationManager.forCurrentTransaction()
        .doOnNext(transaction -> transaction.registerSynchronization(callback));
  }

  private void cancelWhileWorking(UnaryOperator<Mono<Void>> call) {
    Sinks.Empty<Void> never = Sinks.empty();
    Disposable subscription = call.apply(increment.then(never.asMono())).subscribe();
    until(() -> never.currentSubscriberCount() == 1);
    subscription.dispose();
  }

  private void awaitCommit() {
    until(() -> commitGate.currentSubscriberCount() == 1);
  }

  private void assertLostAndRolledBack(Mono<?> call) {
    assertThatThrownBy(call::block).isInstanceOf(LockLostException.class);
    assertCommittedAndFree(0);
  }

  private void assertCommittedAndFree(int amount) {
    assertThat(APP.isLocked(key)).as("locked").isFalse();
    assertThat(database.read(key).block()).as("committed").isEqualTo(amount);
  }
}
