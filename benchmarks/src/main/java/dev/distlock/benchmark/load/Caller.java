package dev.distlock.benchmark.load;

import dev.distlock.benchmark.contestant.Locker;
import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/** One thread's calls. The body may run on another thread, but only while this one waits. */
final class Caller {
  record Tally(long callsInTime, Histogram waitNanos) {}

  private final int thread;
  private final Style style;
  private final Load load;
  private final Lockers node;
  private final Occupancy occupancy;
  private final Histogram waitNanos = new Histogram(2);
  private int key;
  private int capacity;
  private long calledAt;

  Caller(int thread, Style style, Load load, Lockers node, Occupancy occupancy) {
    this.thread = thread;
    this.style = style;
    this.load = load;
    this.node = node;
    this.occupancy = occupancy;
  }

  /** The call under way at the deadline is finished too, so that the longest wait is counted. */
  Tally callUntil(long deadline) throws InterruptedException {
    SplittableRandom random = new SplittableRandom(thread);
    Locker usual = node.locker(style);
    Locker writer = load.writePercent() == 0 ? usual : node.locker(Style.WRITE);
    Runnable body = this::body;
    for (long calls = 0; ; calls++) {
      boolean write = random.nextInt(100) < load.writePercent();
      key = load.keys().next(thread, random);
      capacity = write ? 1 : style.capacity();
      calledAt = System.nanoTime();
      (write ? writer : usual).call(key, body);
      if (waitNanos.getTotalCount() != calls + 1) {
        throw new IllegalStateException("a call did not run its body exactly once");
      }
      if (System.nanoTime() - deadline >= 0) {
        return new Tally(calls, waitNanos);
      }
      sleep(load.pauseMillis());
    }
  }

  private void body() {
    occupancy.enter(key, capacity);
    waitNanos.recordValue(System.nanoTime() - calledAt);
    sleep(load.holdMillis());
    occupancy.leave(key, capacity);
  }

  static void sleep(int millis) {
    if (millis > 0) {
      sleepUntil(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis));
    }
  }

  /** Loops, because a wake-up left over from the lock would cut a single park short. */
  static void sleepUntil(long instant) {
    for (long left; (left = instant - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }
}
