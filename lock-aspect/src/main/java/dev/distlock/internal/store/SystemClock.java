package dev.distlock.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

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
  private static final long SWEEP_DELAY = MILLISECONDS.toNanos(20);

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
    Task task = new Task(instant, action);
    if (instant - now() <= SWEEP_DELAY || timer.isShutdown()) {
      task.schedule();
      return task;
    }
    latestUnscheduled.getAndUpdate(task::after);
    long now = now();
    if (now >= nextSweep) {
      timer.schedule(this::sweep, SWEEP_DELAY, NANOSECONDS);
      nextSweep = now + SWEEP_DELAY;
    }
    return task;
  }

  private synchronized void sweep() {
    for (Task task = latestUnscheduled.getAndSet(null); task != null; ) {
      task.schedule();
      Task earlier = task.earlier;
      task.earlier = null; // A long-lived alarm must not keep the others in memory.
      task = earlier;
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
    private @Nullable Runnable action;
    private @Nullable Future<?> scheduled;
    private @Nullable Task earlier;

    Task(long instant, Runnable action) {
      this.instant = instant;
      this.action = action;
    }

    Task after(@Nullable Task latest) {
      earlier = latest;
      return this;
    }

    synchronized void schedule() {
      if (action != null) {
        scheduled = timer.schedule(action, instant - now(), NANOSECONDS);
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
