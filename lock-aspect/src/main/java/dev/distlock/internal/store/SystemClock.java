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
 * <p>Nearly every alarm is cancelled within microseconds. So one that is not due soon only goes on
 * a lock-free pile, from which the timer thread schedules the survivors.
 */
public final class SystemClock implements Clock, AutoCloseable {

  private static final long SORT_GAP = MILLISECONDS.toNanos(25);

  private final long origin = System.nanoTime();
  private final ScheduledThreadPoolExecutor timer;
  private final AtomicReference<@Nullable Entry> pile = new AtomicReference<>();

  /** The pile will have been sorted again by this instant, unless the timer thread is late. */
  private volatile long horizon = 2 * SORT_GAP;

  private final class Entry implements Alarm {
    final long instant;
    volatile @Nullable Runnable task;
    volatile @Nullable Future<?> scheduled;
    @Nullable Entry below;

    Entry(long instant, Runnable task) {
      this.instant = instant;
      this.task = task;
    }

    void schedule() {
      Runnable due = task;
      if (due != null) {
        scheduled = timer.schedule(due, instant - now(), NANOSECONDS);
        if (task == null) {
          cancel();
        }
      }
    }

    @Override
    public void cancel() {
      task = null;
      Future<?> future = scheduled;
      if (future != null) {
        future.cancel(false);
      }
    }
  }

  public SystemClock(ThreadFactory threads) {
    timer = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    timer.scheduleWithFixedDelay(this::sortPile, 0, SORT_GAP, NANOSECONDS);
  }

  @Override
  public long now() {
    return System.nanoTime() - origin;
  }

  @Override
  public Alarm at(long instant, Runnable task) {
    Entry entry = new Entry(instant, task);
    if (instant < horizon) {
      entry.schedule();
    } else {
      do {
        entry.below = pile.get();
      } while (!pile.compareAndSet(entry.below, entry));
    }
    return entry;
  }

  private void sortPile() {
    horizon = now() + 2 * SORT_GAP;
    Entry entry = pile.getAndSet(null);
    while (entry != null) {
      Entry below = entry.below;
      entry.below = null;
      entry.schedule();
      entry = below;
    }
  }

  /** Takes no new alarms. Those already set still ring, since a caller may be waiting for one. */
  @Override
  public void close() {
    // On the timer thread, so that no sort is halfway when scheduling ends.
    timer.execute(
        () -> {
          sortPile();
          timer.shutdown();
          horizon = Long.MAX_VALUE;
        });
  }
}
