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

  /** The cancelled calls of one key. There can be several, if they shared it. */
  private static final class Leaving {
    private final CompletableFuture<?> left;
    private final Runnable aboutToBlock;

    Leaving(CompletableFuture<?> left, Runnable aboutToBlock) {
      this.left = left;
      this.aboutToBlock = aboutToBlock;
    }

    Leaving and(Leaving later) {
      return new Leaving(CompletableFuture.allOf(left, later.left), later.aboutToBlock);
    }
  }

  private final Map<String, Leaving> byKey = new ConcurrentHashMap<>();

  /**
   * Adds a call that has been released.
   *
   * @param aboutToBlock runs on a thread that is about to block for one of the call's keys
   */
  public void add(LockedCall call, Runnable aboutToBlock) {
    for (String key : call.keys()) {
      Leaving all = byKey.merge(key, new Leaving(call.outOfTheWay(), aboutToBlock), Leaving::and);
      all.left.thenRun(() -> byKey.remove(key, all));
    }
  }

  /**
   * This thread may be inside a cancelled call's last signal. It cannot return from that while it
   * blocks, so the cancelled call must not wait for it.
   */
  void beforeBlockingFor(List<String> keys) {
    for (String key : keys) {
      Leaving leaving = byKey.get(key);
      if (leaving != null) {
        leaving.aboutToBlock.run();
      }
    }
  }

  /** Returns a future that completes when it is time to ask for the keys. */
  CompletableFuture<?> outOfTheWay(List<String> keys) {
    CompletableFuture<?> all = Hold.DONE;
    for (String key : keys) {
      Leaving leaving = byKey.get(key);
      if (leaving != null) {
        all =
            CompletableFuture.allOf(all, leaving.left)
                .completeOnTimeout(null, UNWINDING_SECONDS, SECONDS);
      }
    }
    return all;
  }
}
