package dev.distlock.internal.lifecycle;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.distlock.internal.store.Clock;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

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
    super(
        USUAL_THREADS,
        MAX_THREADS,
        1,
        MINUTES,
        new LinkedBlockingQueue<>(),
        threads,
        (afterShutdown, pool) -> afterShutdown.run());
    this.clock = clock;
    allowCoreThreadTimeOut(true);
    watch();
  }

  private void watch() {
    Runnable first = getQueue().peek();
    clock.at(
        clock.now() + STALL_NANOS,
        () -> {
          watch();
          if (first != null && first.equals(getQueue().peek())) {
            setCorePoolSize(Math.min(getPoolSize() + USUAL_THREADS, MAX_THREADS));
          } else if (getCorePoolSize() > USUAL_THREADS && getActiveCount() < USUAL_THREADS) {
            setCorePoolSize(USUAL_THREADS);
          }
        });
  }
}
