package dev.distlock.async;

import static dev.distlock.async.LockedApp.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockBusyException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A caller takes a key again, straight after cancelling the publisher that had it. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CancelTest {

  @RegisterExtension static final LockedApp app = new LockedApp(Publishers.class);

  private final Publishers locked = app.bean(Publishers.class);
  private final String key = LockedApp.newKey();

  static Stream<Flux<Integer>> bodies() {
    Flux<Integer> endless = Flux.just(1).concatWith(Mono.never());
    return Stream.of(
        Flux.range(1, 3),
        Flux.just(1),
        endless.subscribeOn(Schedulers.boundedElastic()),
        endless.publishOn(Schedulers.boundedElastic()));
  }

  @ParameterizedTest
  @MethodSource("bodies")
  void publisherIsNotRefused(Flux<Integer> body) {
    Mono<Integer> both = locked.flux(key, body).next().then(locked.mono(key, Mono.just(2)));

    assertThat(both.repeat(49).count().block(PATIENCE)).isEqualTo(50);
  }

  @ParameterizedTest
  @MethodSource("bodies")
  void publisherIsNotRefusedInsideAnOuterLockOfTheKey(Flux<Integer> body) {
    Mono<Integer> both = locked.flux(key, body).next().then(locked.mono(key, Mono.just(2)));

    assertThat(locked.mono(key, both).repeat(19).count().block(PATIENCE)).isEqualTo(20);
  }

  @ParameterizedTest
  @MethodSource("bodies")
  void blockingCallIsNotRefusedInsideTheLastSignalOrAfterIt(Flux<Integer> body) {
    for (int i = 0; i < 25; i++) {
      assertThat(
              locked
                  .flux(key, body)
                  .next()
                  .map(first -> locked.generic(key, () -> 2))
                  .block(PATIENCE))
          .isEqualTo(2);
      locked.flux(key, body).blockFirst(PATIENCE);
      app.locks().acquire(key, Duration.ZERO).close();
    }
  }

  @Test
  void keyIsBusyWhileTheCancelledCodeReallyRuns() {
    CompletableFuture<String> leave = new CompletableFuture<>();
    Flux<Integer> goingOn =
        Flux.<Integer>create(
                sink -> {
                  sink.next(1);
                  leave.join();
                })
            .subscribeOn(Schedulers.boundedElastic());

    assertThatThrownBy(
            () ->
                locked
                    .flux(key, goingOn)
                    .next()
                    .then(locked.mono(key, Mono.just(2)))
                    .block(PATIENCE))
        .isInstanceOf(LockBusyException.class);

    leave.complete("left");
    app.awaitFree(key);
  }
}
