package dev.distlock.benchmark.load;

import java.util.concurrent.atomic.LongAdder;

/** Counts the calls that succeed under a steady load, before and after Redis stalls. */
public final class Healing {
  private static final long WINDOW_MILLIS = 250;
  private static final int WINDOWS_IN_A_SECOND = 4;
  private static final int MOST_WINDOWS = 10 * WINDOWS_IN_A_SECOND;

  /**
   * The outcome.
   *
   * @param seconds from the stall's end until a window has 90% of the rate before; NaN if none has
   */
  public record Outcome(double callsPerSecond, double seconds) {}

  private Healing() {}

  public static Outcome observe(LongAdder successes, Runnable stall) throws InterruptedException {
    rate(successes, WINDOWS_IN_A_SECOND);
    double before = rate(successes, WINDOWS_IN_A_SECOND);
    stall.run();
    for (int windows = 1; windows <= MOST_WINDOWS; windows++) {
      if (rate(successes, 1) >= 0.9 * before) {
        return new Outcome(before, (double) windows / WINDOWS_IN_A_SECOND);
      }
    }
    return new Outcome(before, Double.NaN);
  }

  private static double rate(LongAdder successes, int windows) throws InterruptedException {
    long start = System.nanoTime();
    successes.reset();
    Thread.sleep(windows * WINDOW_MILLIS);
    return successes.sum() * 1e9 / (System.nanoTime() - start);
  }
}
