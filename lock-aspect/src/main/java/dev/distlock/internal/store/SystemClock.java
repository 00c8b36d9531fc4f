package dev.distlock.internal.store;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** The real clock, with one timer thread. */
public final class SystemClock implements Clock, AutoCloseable {
  private final long origin = System.nanoTime();
  private final ScheduledThreadPoolExecutor timer;

  public SystemClock(ThreadFactory threads) {
    timer = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public long now() {
    return System.nanoTime() - origin;
  }

  @Override
  public Alarm at(long instant, Runnable task) {
    Future<?> scheduled = timer.schedule(task, instant - now(), NANOSECONDS);
    return () -> scheduled.cancel(false);
  }

  /** Takes no new alarms. Those already set still ring, since a caller may be waiting for one. */
  @Override
  public void close() {
    timer.shutdown();
  }
}
