package dev.distlock.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * The one place where the library blocks a thread. The thread parks, which runs nothing else and
 * does not pin a virtual thread.
 *
 * <p>{@code CompletableFuture.get} and {@code join} will not do. On a thread of the common pool
 * they run other queued tasks, which would then be inside the caller's transaction and lock.
 */
public final class Waits {

  private static final long FOREVER = Long.MAX_VALUE;
  private static final long POLL_NANOS = MILLISECONDS.toNanos(2);

  private Waits() {}

  /** Waits until the future is done, however it ends. */
  public static void await(CompletableFuture<?> future) throws InterruptedException {
    if (!future.isDone()) {
      untilDone(future, FOREVER).run();
    }
  }

  /** Returns whether the future was done in time. */
  public static boolean await(CompletableFuture<?> future, Duration limit)
      throws InterruptedException {
    untilDone(future, limit.toNanos()).run();
    return future.isDone();
  }

  /** Waits, and returns the value as {@link Futures#valueOf} does. An interrupt stays pending. */
  public static <T> T valueOf(CompletableFuture<T> future) {
    if (!future.isDone()) {
      untilDone(future, FOREVER).runUninterruptibly();
    }
    return Futures.valueOf(future);
  }

  /**
   * Waits for something that gives no signal, by looking often. An interrupt stays pending.
   *
   * @return whether the condition came true in time
   */
  public static boolean poll(BooleanSupplier condition, Duration limit) {
    new Parking(condition, POLL_NANOS, limit.toNanos()).runUninterruptibly();
    return condition.getAsBoolean();
  }

  /** Waits until a future of the application's is done, however it ends. */
  public static void awaitForeign(Future<?> future) throws InterruptedException {
    if (future instanceof ForkJoinTask) {
      // Its get() would run other tasks of its pool.
      new Parking(future::isDone, POLL_NANOS, FOREVER).run();
      return;
    }
    try {
      future.get();
    } catch (ExecutionException | CancellationException e) {
      // The future itself reports this to its owner.
    }
  }

  private static Parking untilDone(CompletableFuture<?> future, long limitNanos) {
    Thread waiter = Thread.currentThread();
    // Not whenComplete, which would wrap each failure in an exception with a new stack trace.
    future.handle(
        (value, failure) -> {
          LockSupport.unpark(waiter);
          return waiter;
        });
    return new Parking(future::isDone, FOREVER, limitNanos);
  }

  /**
   * Parks a thread until a condition holds. A fork-join pool is told, so that it can start a spare
   * thread: the holder of the awaited key may need a task that is queued in that pool.
   */
  private static final class Parking implements ForkJoinPool.ManagedBlocker {

    private final BooleanSupplier condition;
    private final long gapNanos;
    private final long limitNanos;
    private final long start;

    Parking(BooleanSupplier condition, long gapNanos, long limitNanos) {
      this.condition = condition;
      this.gapNanos = gapNanos;
      this.limitNanos = limitNanos;
      start = limitNanos == FOREVER ? 0 : System.nanoTime();
    }

    void run() throws InterruptedException {
      try {
        ForkJoinPool.managedBlock(this);
      } catch (RejectedExecutionException noSpareThreadLeft) {
        block();
      }
    }

    void runUninterruptibly() {
      try {
        run();
      } catch (InterruptedException first) {
        // Without the pool from here on: one that is shutting down would throw at every try.
        while (!isReleasable()) {
          Thread.interrupted();
          park();
        }
        Thread.currentThread().interrupt();
      }
    }

    @Override
    public boolean isReleasable() {
      return condition.getAsBoolean() || nanosLeft() <= 0;
    }

    @Override
    public boolean block() throws InterruptedException {
      while (!isReleasable()) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        park();
      }
      return true;
    }

    private void park() {
      long nanos = Math.min(gapNanos, nanosLeft());
      if (nanos == FOREVER) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, nanos);
      }
    }

    private long nanosLeft() {
      return limitNanos == FOREVER ? FOREVER : limitNanos - (System.nanoTime() - start);
    }
  }
}
