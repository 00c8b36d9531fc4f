package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.Unforeseen;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets <em>events</em> change one key's state, one at a time.
 *
 * <p>Whatever an event does to the outside, such as asking the store or waking a caller, is an
 * <em>effect</em>. Effects run in order, on the event's thread, after the monitor is left. So no
 * foreign code runs under the monitor, and no event starts in the middle of another.
 *
 * <p>An event on another thread may run before those effects do. A waiter can therefore have a hold
 * that it has not been told of, which {@link Waiter#withdraw} allows for.
 */
final class KeyMutex {

  private final String key;
  private final Clock clock;

  // These two describe the event that is running, and only that event uses them.
  private long now;
  private @Nullable Queue<Runnable> effects;

  KeyMutex(String key, Clock clock) {
    this.key = key;
    this.clock = clock;
  }

  /**
   * Runs an event, and then its effects. What either throws is logged as well as thrown, since most
   * events start in the callback of a future, which would swallow it.
   */
  void run(Runnable event) {
    Queue<Runnable> due = new ArrayDeque<>(2);
    try {
      runAlone(event, due);
    } catch (RuntimeException | Error e) {
      log(e);
      throw e;
    } finally {
      runEffects(due);
    }
  }

  private synchronized void runAlone(Runnable event, Queue<Runnable> due) {
    now = clock.now();
    effects = due;
    try {
      event.run();
    } finally {
      effects = null;
    }
  }

  /** An effect that throws must not strand the callers whom the later ones wake. */
  private void runEffects(Queue<Runnable> due) {
    try {
      while (!due.isEmpty()) {
        due.remove().run();
      }
    } catch (RuntimeException | Error e) {
      log(e);
      throw e;
    } finally {
      if (!due.isEmpty()) {
        runEffects(due);
      }
    }
  }

  private void log(Throwable failure) {
    Unforeseen.log("handling lock " + Text.quote(key), failure);
  }

  /** Looks at the key's state between two events. The query must change nothing. */
  synchronized <T> T read(Supplier<T> query) {
    return query.get();
  }

  // The rest is for use inside an event.

  /** Returns when this event began, which is before anything that it sends. */
  long now() {
    return now;
  }

  void afterwards(Runnable effect) {
    requireNonNull(effects, "No event is running").add(effect);
  }

  /** Sets an alarm for an event. A cancel may come too late, so the event must do no harm then. */
  Alarm at(long instant, Runnable event) {
    return clock.at(instant, () -> run(event));
  }

  /** Sends an operation to the store, as an effect. Its outcome is a new event. */
  <T> void send(
      Supplier<CompletableFuture<T>> operation, Consumer<T> answered, Consumer<StoreFault> failed) {
    BiConsumer<T, @Nullable Throwable> outcome =
        (answer, failure) -> {
          if (failure == null) {
            run(() -> answered.accept(answer));
          } else {
            run(() -> failed.accept(StoreFault.of(failure)));
          }
        };
    afterwards(() -> operation.get().whenComplete(outcome));
  }
}
