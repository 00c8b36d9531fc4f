package dev.distlock.transactions;

import static dev.distlock.async.LockedApp.PATIENCE;
import static dev.distlock.async.LockedApp.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.async.Publishers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Blocking work, and its transactions, that a locked publisher runs on a scheduler. */
class ScheduledWorkTest extends TransactionFixture {

  enum Route {
    SUBSCRIBE_ON,
    PUBLISH_ON,
    SUBSCRIBING_THREAD,
    SUBSCRIBE_ON_AFTER_A_CLIENTS_REPLY,
    PUBLISH_ON_AFTER_A_CLIENTS_REPLY,
    SUBSCRIBE_ON_A_DEFERRED_SOURCE,
    SUBSCRIBE_ON_AT_A_LATER_REQUEST,
    RUN_ON,
    AFTER_A_DELAY,
    AFTER_A_NESTED_LOCK,
    INSIDE_A_NESTED_LOCK
  }

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class, Publishers.class);

  private final Publishers locked = APP.bean(Publishers.class);
  private final CompletableFuture<String> entered = new CompletableFuture<>();
  private final CompletableFuture<String> leave = new CompletableFuture<>();

  ScheduledWorkTest() {
    super(APP);
  }

  @AfterEach
  void letWorkEnd() {
    leave.complete("left");
  }

  private static Mono<?> by(Route route, Runnable blocking) {
    Publishers locked = APP.bean(Publishers.class);
    Mono<String> here = Mono.fromCallable(() -> ran(blocking));
    Mono<String> elastic = here.subscribeOn(Schedulers.boundedElastic());
    return switch (route) {
      case SUBSCRIBE_ON -> elastic;
      case PUBLISH_ON -> Mono.just(1).publishOn(Schedulers.boundedElastic()).then(here);
      case SUBSCRIBING_THREAD -> here;
      case SUBSCRIBE_ON_AFTER_A_CLIENTS_REPLY -> reply().flatMap(reply -> elastic);
      case PUBLISH_ON_AFTER_A_CLIENTS_REPLY ->
          reply().publishOn(Schedulers.boundedElastic()).map(reply -> ran(blocking));
      case SUBSCRIBE_ON_A_DEFERRED_SOURCE ->
          Mono.defer(() -> here).subscribeOn(Schedulers.boundedElastic());
      case SUBSCRIBE_ON_AT_A_LATER_REQUEST ->
          Flux.range(0, 2)
              .map(item -> item == 0 ? "first" : ran(blocking))
              .subscribeOn(Schedulers.boundedElastic())
              .concatMap(item -> reply())
              .then();
      case RUN_ON ->
          Flux.just(1)
              .parallel(1)
              .runOn(Schedulers.boundedElastic())
              .map(item -> ran(blocking))
              .then();
      case AFTER_A_DELAY ->
          Mono.delay(Duration.ofMillis(1), Schedulers.boundedElastic()).then(here);
      case AFTER_A_NESTED_LOCK -> locked.mono(LockedApp.newKey(), Mono.just(1)).then(here);
      case INSIDE_A_NESTED_LOCK -> locked.mono(LockedApp.newKey(), elastic);
    };
  }

  /** Arrives on a thread that is none of Reactor's, after the subscription. */
  private static Mono<String> reply() {
    return Mono.defer(
        () -> {
          Sinks.One<String> reply = Sinks.one();
          Runnable answer =
              () -> {
                until(() -> reply.currentSubscriberCount() == 1);
                reply.tryEmitValue("reply");
              };
          new Thread(answer).start();
          return reply.asMono();
        });
  }

  private static String ran(Runnable blocking) {
    blocking.run();
    return "ran";
  }

  /** Ignores interrupts, as a JDBC call does. */
  private void block() {
    entered.complete("entered");
    leave.join();
  }

  @ParameterizedTest
  @EnumSource
  void cancelKeepsTheKeyUntilTheWorkHasLeftItsThread(Route route) {
    Disposable call = locked.mono(key, by(route, this::block)).subscribe();
    entered.join();

    call.dispose();

    assertKeptUntilTheWorkLeaves();
  }

  @Test
  void cancelIsPassedOnToTheWork() {
    Mono<?> sleeping =
        Mono.fromCallable(
                () -> {
                  entered.complete("entered");
                  return leave.get();
                })
            .subscribeOn(Schedulers.boundedElastic())
            .onErrorComplete(InterruptedException.class);
    Disposable call = locked.mono(key, sleeping).subscribe();
    entered.join();

    call.dispose();

    app.awaitFree(key);
  }

  @Test
  void timeoutInsideTheMethodReachesTheSubscriberWhileTheKeyIsKept() {
    Mono<?> timingOut = by(Route.SUBSCRIBE_ON, this::block).timeout(Mono.fromFuture(entered));

    assertThatThrownBy(locked.mono(key, timingOut)::block)
        .hasCauseInstanceOf(TimeoutException.class);

    assertKeptUntilTheWorkLeaves();
  }

  @Test
  void workThatTheSubscriberSchedulesDoesNotKeepTheKey() {
    Sinks.Empty<Integer> end = Sinks.empty();
    Flux<Integer> items =
        Flux.just(1).publishOn(Schedulers.boundedElastic()).concatWith(end.asMono());
    locked.flux(key, items).flatMap(item -> by(Route.SUBSCRIBE_ON, this::block)).subscribe();
    entered.join();

    end.tryEmitEmpty();

    app.awaitFree(key);
  }

  @ParameterizedTest
  @EnumSource(names = {"SUBSCRIBE_ON", "PUBLISH_ON"})
  void consumerOfASharedSinkIsNotTheWorkOfTheLockThatEmitted(Route route) {
    Sinks.Many<String> events = Sinks.many().unicast().onBackpressureBuffer();
    Runnable consuming =
        () -> {
          block();
          template.executeWithoutResult(status -> increment());
        };
    var consumed =
        events.asFlux().take(1).concatMap(event -> by(route, consuming)).then().toFuture();

    locked
        .mono(
            key,
            by(Route.SUBSCRIBE_ON, () -> events.tryEmitNext("event"))
                .then(Mono.fromFuture(entered)))
        .block(PATIENCE);

    assertThat(app.isLocked(key)).isFalse();
    leave.complete("left");
    consumed.join();
    assertCommittedAndFree(1);
  }

  @Test
  void workThatTheBodyStartsWithItsOwnSubscribeDoesNotKeepTheKey() {
    locked
        .mono(
            key,
            Mono.fromRunnable(() -> by(Route.SUBSCRIBE_ON, this::block).subscribe())
                .then(Mono.fromFuture(entered)))
        .block(PATIENCE);

    assertThat(app.isLocked(key)).isFalse();
  }

  @Test
  void keyIsFreeWhenTheResultOfScheduledWorkArrives() {
    Mono<?> call = locked.mono(key, by(Route.SUBSCRIBE_ON, () -> {}));

    assertThat(call.repeat(49).count().block(PATIENCE)).isEqualTo(50);
  }

  @ParameterizedTest
  @EnumSource
  void blockingTransactionOfTheWorkRollsBackAfterALoss(Route route) {
    Runnable losing = () -> template.executeWithoutResult(status -> incrementAndLoseUnnoticed());

    assertLostAndRolledBack(() -> locked.undisturbed(key, by(route, losing)).block(PATIENCE));
  }

  @Test
  void blockingTransactionThatOutlivesACancelIsStillConfirmed() {
    CompletableFuture<Throwable> outcome = new CompletableFuture<>();
    Runnable late =
        () -> {
          entered.complete("entered");
          assertThatThrownBy(leave::get).isInstanceOf(InterruptedException.class);
          outcome.complete(
              catchThrowable(
                  () -> template.executeWithoutResult(status -> incrementAndLoseUnnoticed())));
        };
    Disposable call = locked.mono(key, by(Route.SUBSCRIBE_ON, late)).subscribe();
    entered.join();

    call.dispose();

    assertThat(outcome.join()).isInstanceOf(LockLostException.class);
    assertCommittedAndFree(0);
  }

  private void assertKeptUntilTheWorkLeaves() {
    assertThat(app.locks().tryAcquire(key)).isEmpty();
    leave.complete("left");
    app.awaitFree(key);
  }
}
