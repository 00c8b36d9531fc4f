package dev.distlock.internal.reactive;

import dev.distlock.internal.call.CallFactory;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/**
 * Lets publishers wait for the engine. They go on in the library's callback pool: on {@code
 * boundedElastic} a task can queue behind the very thread that blocks for its result.
 */
final class ReactorBridge {

  private ReactorBridge() {}

  /** Starts the step at each subscription. A cancel only stops waiting. */
  static Mono<Void> await(CallFactory calls, Supplier<CompletableFuture<?>> step) {
    return Mono.fromFuture(() -> calls.offTheEngine(step.get()), true).then();
  }
}
