package dev.distlock.internal.lifecycle;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.distlock.internal.store.Clock;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Where users' futures and publishers go on after waiting for the engine. Their code may block on
 * another locked result, which needs this same pool; so it grows while it is stalled.
 */
final class CallbackPool extends ThreadPoolExecutor {

  private static final int USUAL_THREADS = 32;
  private static final int MAX_THREADS = 1024;
  private static final long STALL_NANOS = MILLISECONDS.toNanos(100);

  private final Clock clock;

  CallbackPool(ThreadFactory threads, Clock clock) {
    super(USUAL_THREADS, MAX_THREADS, 1, MINUTES, new LinkedBlockingQueue<>(), threads);
    this.clock = clock;
    setRejectedExecutionHandler((afterShutdown, pool) -> afterShutdown.run());
    allowCoreThreadTimeOut(true);
    watch(null);
  }

  /** The pool is stalled if the same task is first in its queue as at the last look. */
  private void watch(@Nullable Runnable firstBefore) {
    Runnable first = getQueue().peek();
    clock.after(STALL_NANOS, () -> watch(first));
    if (first != null && first.equals(firstBefore)) {
      setCorePoolSize(Math.min(getPoolSize() + USUAL_THREADS, MAX_THREADS));
    } else if (getCorePoolSize() > USUAL_THREADS && getActiveCount() < USUAL_THREADS) {
      setCorePoolSize(USUAL_THREADS);
    }
  }
}
