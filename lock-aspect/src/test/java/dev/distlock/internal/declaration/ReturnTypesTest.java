package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockBusyException;
import dev.distlock.WhenBusy;
import java.io.InputStream;
import java.sql.ResultSet;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.ListIterator;
import java.util.Map;
import java.util.Optional;
import java.util.Spliterator;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.http.ResponseEntity;
import org.springframework.scheduling.annotation.Async;
import reactor.core.publisher.ConnectableFlux;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReturnTypesTest {

  interface Generic<T> {
    T inherited();
  }

  abstract static class OwnFuture extends CompletableFuture<String> {}

  interface Batch extends List<Future<String>> {}

  interface Service extends Generic<Mono<String>> {
    void nothing();

    String text();

    int number();

    Optional<String> optional();

    CompletionStage<String> stage();

    CompletableFuture<String> completable();

    @Async
    Future<String> async();

    Mono<String> mono();

    Flux<String> flux();

    Publisher<String> publisher();

    Future<String> future();

    @Async
    FutureTask<String> task();

    OwnFuture ownFuture();

    ConnectableFlux<String> connectable();

    Flow.Publisher<String> flow();

    Callable<String> callable();

    Stream<String> stream();

    IntStream ints();

    ListIterator<String> iterator();

    Spliterator<String> spliterator();

    Enumeration<String> enumeration();

    ResultSet rows();

    Optional<Stream<String>> optionalStream();

    CompletableFuture<? extends Stream<String>> futureStream();

    Mono<Iterator<String>> monoIterator();

    Iterable<String> iterable();

    Mono<ResponseEntity<Flux<String>>> fluxInAResponse();

    List<CompletableFuture<String>> futures();

    CompletableFuture<?>[] futureArray();

    Map<String, List<? extends Mono<String>>> monosInAMap();

    CompletableFuture<Mono<String>> futureMono();

    @Async
    Future<Future<String>> asyncFuture();

    Batch batch();

    Map<String, List<Stream<String>>> streamsInAMap();

    InputStream bytes();

    Mono<ResponseEntity<List<InputStream>>> plainResponse();

    Class<? extends Future<?>> futureClass();

    <T extends Comparable<T>> Map<Enum<?>, T> recursive();
  }

  private static final Map<String, ?> SKIP = Map.of("whenBusy", WhenBusy.SKIP);

  @ParameterizedTest
  @CsvSource({
    "nothing,VALUE",
    "text,VALUE",
    "iterable,VALUE",
    "bytes,VALUE",
    "futureClass,VALUE",
    "recursive,VALUE",
    "plainResponse,MONO",
    "stage,STAGE",
    "completable,STAGE",
    "async,ASYNC_FUTURE",
    "mono,MONO",
    "inherited,MONO",
    "flux,FLUX",
    "publisher,FLUX"
  })
  void kindFollowsTheDeclaredType(String method, ResultKind kind) {
    assertThat(Declared.with(Service.class, method, Map.of()).resultKind()).isEqualTo(kind);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "future",
        "task",
        "ownFuture",
        "connectable",
        "flow",
        "callable",
        "fluxInAResponse",
        "futures",
        "futureArray",
        "monosInAMap",
        "futureMono",
        "asyncFuture",
        "batch"
      })
  void typeWhoseEndCannotBeSeenIsRefused(String method) {
    assertThat(Declared.refusal(Service.class, method, Map.of()))
        .contains("until the work ends", "CompletableFuture");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "stream",
        "ints",
        "iterator",
        "spliterator",
        "enumeration",
        "rows",
        "optionalStream",
        "futureStream",
        "monoIterator",
        "streamsInAMap"
      })
  void resultThatIsReadLazilyIsRefused(String method) {
    assertThat(Declared.refusal(Service.class, method, Map.of()))
        .contains("after the lock is released", "Return a List");
  }

  @Test
  void skipReturnsTheTypesOwnNothing() throws Throwable {
    assertThat(skipped("nothing")).isNull();
    assertThat(skipped("optional")).isEqualTo(Optional.empty());
    assertThat(skipped("mono")).isSameAs(Mono.empty());
    assertThat(skipped("publisher")).isSameAs(Flux.empty());
  }

  @ParameterizedTest
  @ValueSource(strings = {"text", "number", "completable", "async"})
  void skipIsRefusedWhereItWouldHaveToInventAValue(String method) {
    assertThat(Declared.refusal(Service.class, method, SKIP)).contains("Name a fallback");
  }

  private Object skipped(String method) throws Throwable {
    return Declared.with(Service.class, method, SKIP)
        .whenBusy(this, this, new Object[0], () -> new LockBusyException("k"));
  }
}
