package dev.distlock.testkit;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Runs the writes of one direction in order, each a fixed time after it was handed in. */
final class DelayLine {
  /** Linux wakes a sleeping thread this much late by default. */
  private static final long TIMER_SLACK_NANOS = 50_000;

  private record Write(long due, Runnable action) {}

  private final BlockingQueue<Write> queue = new LinkedBlockingQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();
  private final Thread thread = Daemons.create("proxy-delay", this::drain);
  private volatile long delayNanos;

  DelayLine() {
    thread.start();
  }

  void delay(Duration delay) {
    delayNanos = delay.toNanos();
  }

  void submit(Runnable action) {
    long delay = delayNanos;
    if (delay == 0 && unfinished.get() == 0) {
      action.run();
    } else {
      unfinished.incrementAndGet();
      queue.add(new Write(System.nanoTime() + delay, action));
    }
  }

  void close() {
    thread.interrupt();
  }

  private void drain() {
    try {
      while (true) {
        Write write = queue.take();
        sleepUntil(write.due() - TIMER_SLACK_NANOS);
        write.action().run();
        unfinished.decrementAndGet();
      }
    } catch (InterruptedException closed) {
      queue.clear();
    }
  }

  private void sleepUntil(long time) {
    while (time - System.nanoTime() > 0 && !thread.isInterrupted()) {
      LockSupport.parkNanos(time - System.nanoTime());
    }
  }
}
