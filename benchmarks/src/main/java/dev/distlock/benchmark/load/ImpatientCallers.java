package dev.distlock.benchmark.load;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** A workload's calls at 80% of its rate, from many threads that each give up after 100 ms. */
public final class ImpatientCallers {
  private static final int THREADS = 256;
  private static final long PATIENCE = MILLISECONDS.toNanos(100);

  /**
   * The outcome.
   *
   * @param successesOfEach what each caller got while the rate after the stall was measured
   */
  public record Outcome(Healing.Outcome healing, List<Long> successesOfEach) {}

  private final Workload workload;
  private final LongAdder successes = new LongAdder();
  private final AtomicLongArray calledAt = new AtomicLongArray(THREADS);
  private volatile AtomicLongArray successesOfEach = new AtomicLongArray(THREADS);
  private volatile boolean stopped;

  private ImpatientCallers(Workload workload) {
    this.workload = workload;
  }

  /** Finds the workload's full rate first, so the nodes must be warm. */
  public static Outcome throughAStall(Workload workload, List<Lockers> nodes, Runnable stall)
      throws InterruptedException, ExecutionException {
    double fullRate =
        Turn.run(workload.style(), workload.load(), nodes, Duration.ofSeconds(1)).callsPerSecond();
    return new ImpatientCallers(workload).run(nodes, 0.8 * fullRate, stall);
  }

  private Outcome run(List<Lockers> nodes, double offered, Runnable stall)
      throws InterruptedException {
    long gap = (long) (THREADS * 1e9 / offered);
    List<Thread> callers =
        IntStream.range(0, THREADS)
            .mapToObj(i -> new Thread(() -> call(i, nodes.get(i % nodes.size()), gap)))
            .toList();
    ScheduledExecutorService watch = Executors.newSingleThreadScheduledExecutor();
    watch.scheduleAtFixedRate(() -> interruptSlowCalls(callers), 0, 20, MILLISECONDS);
    callers.forEach(Thread::start);
    try {
      Healing.Outcome healing =
          Healing.observe(
              offered,
              successes,
              () -> {
                stall.run();
                successesOfEach = new AtomicLongArray(THREADS);
              });
      return new Outcome(
          healing, IntStream.range(0, THREADS).mapToObj(successesOfEach::get).toList());
    } finally {
      stopped = true;
      for (Thread caller : callers) {
        caller.join();
      }
      watch.shutdown();
    }
  }

  private void interruptSlowCalls(List<Thread> callers) {
    for (int i = 0; i < THREADS; i++) {
      long since = calledAt.get(i);
      if (since != 0 && System.nanoTime() - since > PATIENCE) {
        callers.get(i).interrupt();
      }
    }
  }

  private void call(int thread, Lockers node, long gap) {
    SplittableRandom random = new SplittableRandom(thread);
    Load load = workload.load();
    long due = System.nanoTime() + random.nextLong(gap);
    while (!stopped) {
      Caller.sleepUntil(due);
      due = Math.max(due + gap, System.nanoTime());
      Style style = random.nextInt(100) < load.writePercent() ? Style.WRITE : workload.style();
      calledAt.set(thread, System.nanoTime());
      try {
        node.locker(style)
            .call(load.keys().next(thread, random), () -> Caller.sleep(load.holdMillis()));
        successes.increment();
        successesOfEach.incrementAndGet(thread);
      } catch (InterruptedException | RuntimeException gaveUp) {
        // Only successes are counted.
      }
      calledAt.set(thread, 0);
      Thread.interrupted();
    }
  }
}
