package dev.distlock.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The real clock, with one timer thread.
 *
 * <p>Each call sets three alarms, and cancels them within a round trip or two. So an alarm that is
 * not due soon first waits in a plain list, and only one that survives there costs the timer's
 * lock, a place in its heap, and a wake-up of its thread.
 */
public final class SystemClock implements Clock, AutoCloseable {
  private static final long SWEEP_DELAY_NANOS = MILLISECONDS.toNanos(20);

  private final long origin = System.nanoTime();
  private final ScheduledThreadPoolExecutor timer;
  private final AtomicReference<@Nullable Task> latestUnscheduled = new AtomicReference<>();

  /** Set only after the scheduling, or one caller's stack overflow could end all sweeps. */
  private volatile long nextSweep;

  public SystemClock(ThreadFactory threads) {
    timer = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public long now() {
    return System.nanoTime() - origin;
  }

  @Override
  public Alarm at(long instant, Runnable action) {
    return set(instant, action, now());
  }

  @Override
  public Alarm after(long nanos, Runnable action) {
    long now = now();
    return set(now + nanos, action, now);
  }

  private Alarm set(long instant, Runnable action, long now) {
    Task task = new Task(instant, action);
    if (instant - now <= SWEEP_DELAY_NANOS || timer.isShutdown()) {
      task.schedule();
      return task;
    }
    // The first in the list asks for its sweep. If that failed, a later one finds the sweep
    // overdue.
    boolean isFirst = latestUnscheduled.getAndUpdate(task::linkTo) == null;
    if (isFirst || now >= nextSweep) {
      runOnTimer(this::sweep, SWEEP_DELAY_NANOS);
      nextSweep = now + SWEEP_DELAY_NANOS;
    }
    return task;
  }

  /** The timer would keep what a task throws in a future that nobody reads. */
  private Future<?> runOnTimer(Runnable action, long delayNanos) {
    Runnable logged =
        () -> {
          try {
            action.run();
          } catch (RuntimeException | Error e) {
            Unforeseen.log("running a timer task", e);
          }
        };
    return timer.schedule(logged, delayNanos, NANOSECONDS);
  }

  /** Hands the listed alarms to the timer. Its monitor keeps a close from cutting that short. */
  private synchronized void sweep() {
    for (Task task = latestUnscheduled.getAndSet(null); task != null; ) {
      task.schedule();
      task = task.unlink();
    }
  }

  /** Takes no new alarms. Those already set still ring, since a caller may be waiting for one. */
  @Override
  public synchronized void close() {
    sweep();
    timer.shutdown();
  }

  private final class Task implements Alarm {
    private final long instant;

    /** Dropped by a cancel, so that the list does not keep the caller in memory. */
    @GuardedBy("this")
    private @Nullable Runnable action;

    @GuardedBy("this")
    private @Nullable Future<?> scheduled;

    /** The next in the list of alarms that the timer does not have yet. */
    private @Nullable Task earlier;

    Task(long instant, Runnable action) {
      this.instant = instant;
      this.action = action;
    }

    Task linkTo(@Nullable Task latest) {
      earlier = latest;
      return this;
    }

    /** Returns the next in the list. A long-lived alarm must not keep the others in memory. */
    @Nullable Task unlink() {
      Task next = earlier;
      earlier = null;
      return next;
    }

    synchronized void schedule() {
      if (action != null) {
        scheduled = runOnTimer(action, instant - now());
      }
    }

    @Override
    public synchronized void cancel() {
      action = null;
      if (scheduled != null) {
        scheduled.cancel(false);
      }
    }
  }
}
