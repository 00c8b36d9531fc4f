package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.engine.Hold;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The cancelled calls that still have keys. A cancel often comes from inside the call's last
 * signal, so the next call would find the key busy only because a stack has not yet unwound.
 */
public final class CancelledCalls {

  /** Code that takes longer to stop is really still running, and its key is busy. */
  private static final long UNWINDING_SECONDS = 1;

  private record Leaving(CompletableFuture<?> left, Runnable letGoHere) {
    /** Several calls may have shared the key. */
    Leaving and(Leaving other) {
      return new Leaving(CompletableFuture.allOf(left, other.left), other.letGoHere);
    }
  }

  private final Map<String, Leaving> byKey = new ConcurrentHashMap<>();

  /**
   * Adds a call that has been released.
   *
   * @param letGoHere frees its keys if they wait only for the present thread to return from a
   *     signal
   */
  public void add(LockedCall call, Runnable letGoHere) {
    for (String key : call.keys) {
      Leaving all = byKey.merge(key, new Leaving(call.finished, letGoHere), Leaving::and);
      all.left.thenRun(() -> byKey.remove(key, all));
    }
  }

  /**
   * Returns when to ask for the keys.
   *
   * @param blocking whether this thread will wait for that, and so cannot unwind meanwhile
   */
  CompletableFuture<?> outOfTheWay(List<String> keys, boolean blocking) {
    CompletableFuture<?> all = Hold.DONE;
    for (String key : keys) {
      Leaving leaving = byKey.get(key);
      if (leaving != null) {
        if (blocking) {
          leaving.letGoHere.run();
        }
        all =
            CompletableFuture.allOf(all, leaving.left)
                .completeOnTimeout(null, UNWINDING_SECONDS, SECONDS);
      }
    }
    return all;
  }
}
