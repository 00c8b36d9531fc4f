package dev.distlock.internal.reactive;

import dev.distlock.internal.Futures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/**
 * Lets publishers wait for the engine. They go on in the library's callback pool: on {@code
 * boundedElastic} a task can queue behind the very thread that blocks for its result.
 */
record ReactorBridge(Executor callbacks) {

  /** Starts the step at each subscription. A cancel only stops waiting. */
  Mono<Void> await(Supplier<CompletableFuture<?>> step) {
    return Mono.defer(
        () -> {
          CompletableFuture<?> started = step.get();
          // The failure travels as a value, which Reactor discards quietly after a cancel.
          CompletableFuture<Optional<Throwable>> outcome =
              started.handleAsync(
                  (value, failure) -> Optional.ofNullable(failure).map(Futures::cause),
                  started.isDone() ? Runnable::run : callbacks);
          return Mono.fromFuture(outcome, true)
              .flatMap(failure -> failure.map(Mono::<Void>error).orElseGet(Mono::empty));
        });
  }
}
