package dev.distlock.benchmark.load;

import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;

/** Runs a workload in bursts, with its sleeps taken out, until the compiler has little to do. */
public final class WarmUp {
  private static final Duration BURST = Duration.ofMillis(400);
  private static final long QUIET_JIT_MILLIS = 20;
  private static final int QUIET_BURSTS = 2;

  /** HotSpot fully compiles a method after up to this many calls; before that, quiet misleads. */
  private static final int LEAST_LOCKS = 15_000;

  /** Enough to compile also the client code that runs only once in several calls. */
  private static final int LEAST_LOCKS_IN_NEW_JVM = 100_000;

  private final Map<Style, Double> locksTaken = new EnumMap<>(Style.class);

  public void run(Workload workload, List<Lockers> nodes, Duration limit)
      throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    if (locksTaken.isEmpty()) {
      // Most code is common to all workloads, and this one runs it the most often.
      untilQuiet(Workload.WIDE, nodes, LEAST_LOCKS_IN_NEW_JVM, start + limit.toNanos() * 2 / 3);
    }
    untilQuiet(workload, nodes, LEAST_LOCKS, start + limit.toNanos());
  }

  private void untilQuiet(Workload workload, List<Lockers> nodes, int leastLocks, long deadline)
      throws InterruptedException, ExecutionException {
    Style style = workload.style();
    int locksPerCall = style == Style.MANY_KEYS ? Style.KEYS_PER_CALL : 1;
    int quiet = 0;
    do {
      long jitBefore = ThisJvm.jitMillis();
      Sample burst = Turn.run(style, workload.load().timed(0, 0), nodes, BURST);
      ThisJvm.awaitIdle();
      double locks = locksTaken.merge(style, burst.calls() * locksPerCall, Double::sum);
      boolean settled = locks >= leastLocks && ThisJvm.jitMillis() - jitBefore < QUIET_JIT_MILLIS;
      quiet = settled ? quiet + 1 : 0;
    } while (quiet < QUIET_BURSTS && System.nanoTime() - deadline < 0);
  }
}
