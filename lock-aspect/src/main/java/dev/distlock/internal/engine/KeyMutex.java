package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets events change one key's state, one at a time. Whatever an event does to the outside (asking
 * the store, waking a caller) runs after the monitor is left, so no foreign code runs under it and
 * no event starts inside another.
 */
abstract class KeyMutex {

  final EngineState engine;

  private long now;
  private @Nullable List<Runnable> effects;

  KeyMutex(EngineState engine) {
    this.engine = engine;
  }

  /** The only way in: the other methods here are for use inside an event. */
  final void run(Runnable event) {
    List<Runnable> due = null;
    try {
      synchronized (this) {
        now = engine.clock.now();
        try {
          event.run();
        } finally {
          due = effects;
          effects = null;
        }
      }
    } finally {
      if (due != null) {
        runAll(due.iterator());
      }
    }
  }

  /** An effect that throws must not strand the callers whom the later ones wake. */
  private static void runAll(Iterator<Runnable> effects) {
    try {
      while (effects.hasNext()) {
        effects.next().run();
      }
    } finally {
      if (effects.hasNext()) {
        runAll(effects);
      }
    }
  }

  /** Returns when this event began, which is before anything it sends. */
  final long now() {
    return now;
  }

  final void afterwards(Runnable effect) {
    if (effects == null) {
      effects = new ArrayList<>(2);
    }
    effects.add(effect);
  }

  /** Sets an alarm for an event. The event must tolerate running even after a cancel. */
  final Clock.Alarm at(long instant, Runnable event) {
    return engine.clock.at(instant, () -> run(event));
  }

  /** Sends an operation to the store. Its outcome is an event. */
  final <T> void send(
      Supplier<CompletableFuture<T>> operation, Consumer<T> answered, Consumer<StoreFault> failed) {
    afterwards(
        () ->
            operation
                .get()
                .whenComplete(
                    (answer, failure) ->
                        run(
                            failure == null
                                ? () -> answered.accept(answer)
                                : () -> failed.accept(StoreFault.of(failure)))));
  }
}
