package dev.distlock.benchmark.load;

import java.util.concurrent.atomic.LongAdder;

/** Counts the calls that succeed under a steady load, before and after Redis stalls. */
public final class Healing {
  private static final long WINDOW_MILLIS = 250;
  private static final int WINDOWS_IN_A_SECOND = 4;
  private static final int LEAST_WINDOWS = 2 * WINDOWS_IN_A_SECOND;
  private static final int MOST_WINDOWS = 10 * WINDOWS_IN_A_SECOND;

  /**
   * The outcome. Rates are calls per second.
   *
   * @param after from the stall's end until it has healed, but over 2 s at least and 10 s at most
   * @param seconds from the stall's end until a window has 80% of what is offered; NaN if none has
   */
  public record Outcome(double offered, double before, double after, double seconds) {}

  private Healing() {}

  public static Outcome observe(double offered, LongAdder successes, Runnable stall)
      throws InterruptedException {
    rate(successes, WINDOWS_IN_A_SECOND);
    double before = rate(successes, WINDOWS_IN_A_SECOND);
    stall.run();
    double seconds = Double.NaN;
    double sum = 0;
    int windows = 0;
    while (windows < (Double.isNaN(seconds) ? MOST_WINDOWS : LEAST_WINDOWS)) {
      double rate = rate(successes, 1);
      sum += rate;
      windows++;
      if (Double.isNaN(seconds) && rate >= 0.8 * offered) {
        seconds = (double) windows / WINDOWS_IN_A_SECOND;
      }
    }
    return new Outcome(offered, before, sum / windows, seconds);
  }

  private static double rate(LongAdder successes, int windows) throws InterruptedException {
    long start = System.nanoTime();
    successes.reset();
    Thread.sleep(windows * WINDOW_MILLIS);
    return successes.sum() * 1e9 / (System.nanoTime() - start);
  }
}
