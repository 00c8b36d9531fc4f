package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.StoreFault;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets events change one key's state, one at a time. Whatever an event does to the outside (asking
 * the store, waking a caller) runs after the monitor is left, so no foreign code runs under it and
 * no event starts inside another.
 */
abstract class KeyMutex {

  final EngineState engine;

  private long now;
  private @Nullable Queue<Runnable> effects;

  KeyMutex(EngineState engine) {
    this.engine = engine;
  }

  /** The only way in: the other methods here are for use inside an event. */
  final void run(Runnable event) {
    Queue<Runnable> due = new ArrayDeque<>(2);
    try {
      synchronized (this) {
        now = engine.clock.now();
        effects = due;
        event.run();
      }
    } finally {
      runAll(due);
    }
  }

  /** An effect that throws must not strand the callers whom the later ones wake. */
  private static void runAll(Queue<Runnable> effects) {
    try {
      while (!effects.isEmpty()) {
        effects.remove().run();
      }
    } finally {
      if (!effects.isEmpty()) {
        runAll(effects);
      }
    }
  }

  /** Returns when this event began, which is before anything it sends. */
  final long now() {
    return now;
  }

  final void afterwards(Runnable effect) {
    requireNonNull(effects).add(effect);
  }

  /** Sets an alarm for an event. The event must tolerate running even after a cancel. */
  final Clock.Alarm at(long instant, Runnable event) {
    return engine.clock.at(instant, () -> run(event));
  }

  /** Sends an operation to the store. Its outcome is an event. */
  final <T> void send(
      Function<LockStore, CompletableFuture<T>> operation,
      Consumer<T> answered,
      Consumer<StoreFault> failed) {
    BiConsumer<T, @Nullable Throwable> outcome =
        (answer, failure) ->
            run(
                failure == null
                    ? () -> answered.accept(answer)
                    : () -> failed.accept(StoreFault.of(failure)));
    afterwards(() -> operation.apply(engine.store).whenComplete(outcome));
  }
}
