package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.engine.Hold;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The work that a call's release must wait for. A cancel stops neither code that is on a thread nor
 * a commit, and without a pin the key would be freed under them.
 */
final class Pins {

  @GuardedBy("this")
  private int count;

  /** Null until the call is released. */
  @GuardedBy("this")
  private @Nullable CompletableFuture<?> allRemoved;

  /** Returns what removes the new pin, to be run once. Empty after {@link #close}. */
  synchronized Optional<Runnable> add() {
    if (allRemoved != null) {
      return Optional.empty();
    }
    count++;
    return Optional.of(this::remove);
  }

  private void remove() {
    CompletableFuture<?> last;
    synchronized (this) {
      last = --count == 0 ? allRemoved : null;
    }
    if (last != null) {
      last.complete(null);
    }
  }

  /** Admits no more pins. The future completes when those that there are have been removed. */
  synchronized CompletableFuture<?> close() {
    allRemoved = count == 0 ? Hold.DONE : new CompletableFuture<>();
    return allRemoved;
  }
}
