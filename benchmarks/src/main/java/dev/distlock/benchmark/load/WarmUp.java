package dev.distlock.benchmark.load;

import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;

/** Runs a workload in bursts, with its sleeps taken out, until the compiler has little to do. */
final class WarmUp {
  private static final Duration BURST = Duration.ofMillis(400);
  private static final long QUIET_JIT_MILLIS = 40;
  private static final int QUIET_BURSTS = 2;

  /** Twice the calls after which HotSpot fully compiles a method; before that, quiet misleads. */
  private static final int LEAST_LOCKS = 30_000;

  private final Map<Style, Double> locksTaken = new EnumMap<>(Style.class);

  void run(Workload workload, List<Lockers> nodes, Duration limit)
      throws InterruptedException, ExecutionException {
    Style style = workload.style();
    int locksPerCall = style == Style.MANY_KEYS ? Style.KEYS_PER_CALL : 1;
    long start = System.nanoTime();
    int quiet = 0;
    while (quiet < QUIET_BURSTS && System.nanoTime() - start < limit.toNanos()) {
      long jitBefore = ThisJvm.jitMillis();
      Sample burst = Turn.run(style, workload.load().timed(0, 0), nodes, BURST);
      ThisJvm.awaitIdle();
      double locks = locksTaken.merge(style, burst.calls() * locksPerCall, Double::sum);
      boolean settled = locks >= LEAST_LOCKS && ThisJvm.jitMillis() - jitBefore < QUIET_JIT_MILLIS;
      quiet = settled ? quiet + 1 : 0;
    }
  }
}
