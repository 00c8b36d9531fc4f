package dev.distlock.benchmark.load;

import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.HdrHistogram.Histogram;

/** Puts a load on a contestant's nodes for a fixed time, and checks exclusion. */
final class Turn {
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();

  private Turn() {}

  static Sample run(Style style, Load load, List<Lockers> nodes, Duration length)
      throws InterruptedException, ExecutionException {
    Occupancy occupancy = new Occupancy(load.keyCount());
    CompletableFuture<Long> deadline = new CompletableFuture<>();
    List<Future<Caller.Tally>> tallies = new ArrayList<>();
    for (int thread = 0; thread < load.nodes() * load.threads(); thread++) {
      Caller caller = new Caller(thread, style, load, nodes.get(thread % load.nodes()), occupancy);
      tallies.add(THREADS.submit(() -> caller.callUntil(deadline.join())));
    }

    double cpuBefore = ThisJvm.cpuMillis();
    long jitBefore = ThisJvm.jitMillis();
    deadline.complete(System.nanoTime() + length.toNanos());
    long callsInTime = 0;
    Histogram waits = new Histogram(2);
    for (Future<Caller.Tally> tally : tallies) {
      callsInTime += tally.get().callsInTime();
      waits.add(tally.get().waitNanos());
    }
    occupancy.check();

    double calls = (double) waits.getTotalCount();
    return new Sample(
        calls,
        callsInTime * 1e9 / length.toNanos(),
        waits.getValueAtPercentile(99) / 1e6,
        waits.getMaxValue() / 1e6,
        (ThisJvm.cpuMillis() - cpuBefore) * 1e3 / calls,
        (double) (ThisJvm.jitMillis() - jitBefore) / length.toMillis());
  }
}
