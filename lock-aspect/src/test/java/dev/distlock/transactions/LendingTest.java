package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.async.LockedApp;
import dev.distlock.async.Publishers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Calls on one key that overlap inside a transaction, or inside a call that has the key. */
class LendingTest extends TransactionFixture {

  static class Futures {
    @DistributedLock(key = "#key")
    public <T> CompletableFuture<T> failFast(String key, CompletableFuture<T> work) {
      return work;
    }

    @DistributedLock(key = "#key", waitTime = "50ms")
    public <T> CompletableFuture<T> brief(String key, CompletableFuture<T> work) {
      return work;
    }

    @DistributedLock(key = "#key", waitTime = "30s")
    public <T> CompletableFuture<T> waiting(String key, Supplier<CompletableFuture<T>> body) {
      return body.get();
    }

    @DistributedLock(key = "#key", mode = LockMode.SHARED)
    public <T> CompletableFuture<T> shared(String key, CompletableFuture<T> work) {
      return work;
    }

    @DistributedLock(key = "#key", mode = LockMode.SHARED, permits = "2")
    public <T> CompletableFuture<T> limited(String key, CompletableFuture<T> work) {
      return work;
    }
  }

  @RegisterExtension
  static final LockedApp APP = new LockedApp(Jdbc.class, Futures.class, Publishers.class);

  private final Futures futures = APP.bean(Futures.class);
  private final Publishers publishers = APP.bean(Publishers.class);
  private final CompletableFuture<String> work = new CompletableFuture<>();

  LendingTest() {
    super(APP);
  }

  private void inside(String lender, Work body) throws Exception {
    switch (lender) {
      case "transaction" -> calls.transaction(body);
      case "call" -> calls.locked(key, body);
      default -> calls.lockedTransaction(key, body);
    }
    app.awaitFree(key);
  }

  @ParameterizedTest
  @ValueSource(strings = {"transaction", "call", "both"})
  void futuresThatWaitRunOneAtATime(String lender) throws Exception {
    AtomicInteger running = new AtomicInteger();
    Supplier<CompletableFuture<Integer>> body =
        () -> {
          int beside = running.getAndIncrement();
          return Mono.delay(Duration.ofMillis(30))
              .doOnNext(due -> running.decrementAndGet())
              .thenReturn(beside)
              .toFuture();
        };
    List<CompletableFuture<Integer>> results = new ArrayList<>();

    inside(lender, () -> List.of(1, 2, 3).forEach(i -> results.add(futures.waiting(key, body))));

    assertThat(results).map(CompletableFuture::join).containsExactly(0, 0, 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"transaction", "call", "both"})
  void keyIsBusyWhileAnEarlierFutureRunsAndFreeOnceItHasEnded(String lender) throws Exception {
    inside(
        lender,
        () -> {
          CompletableFuture<String> first = futures.failFast(key, work);
          assertBusy(() -> futures.failFast(key, work));
          assertBusy(() -> futures.brief(key, work));
          assertBusy(() -> futures.shared(key, work));
          work.complete("done");
          first.join();
          assertThat(futures.failFast(key, work).join()).isEqualTo("done");
        });
  }

  @Test
  void futureKeepsTheKeyFromTheTransactionAfterTheCallThatStartedItReturns() throws Exception {
    inside(
        "transaction",
        () -> {
          calls.locked(key, () -> futures.failFast(key, work));
          assertBusy(() -> calls.locked(key, () -> {}));
          work.complete("done");
        });
  }

  @Test
  void readersShareALentKeyButNotWithAWriter() throws Exception {
    inside(
        "both",
        () -> {
          futures.shared(key, work);
          futures.shared(key, work);
          assertBusy(() -> futures.failFast(key, work));
          work.complete("done");
        });
  }

  @Test
  void onePermitRunsOneBody() throws Exception {
    inside(
        "transaction",
        () -> {
          futures.limited(key, work);
          assertBusy(() -> futures.limited(key, work));
          work.complete("done");
        });
  }

  @Test
  void publishersTakeTheKeyInArrivalOrderAndACancelledOneIsPassedOver() throws Exception {
    List<Integer> order = new CopyOnWriteArrayList<>();
    Sinks.Empty<Void> gate = Sinks.empty();

    inside(
        "transaction",
        () -> {
          publishers.waiting(key, gate.asMono()).subscribe();
          publishers.waiting(key, Mono.fromRunnable(() -> order.add(-1))).subscribe().dispose();
          var rest =
              Flux.range(0, 5)
                  .flatMap(i -> publishers.waiting(key, Mono.fromRunnable(() -> order.add(i))))
                  .then()
                  .toFuture();
          assertThat(order).isEmpty();
          gate.tryEmitEmpty();
          rest.join();
        });

    assertThat(order).containsExactly(0, 1, 2, 3, 4);
  }

  private void assertBusy(Work call) {
    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(call::run)
        .satisfies(busy -> assertThat(busy.key()).isEqualTo(key));
  }
}
