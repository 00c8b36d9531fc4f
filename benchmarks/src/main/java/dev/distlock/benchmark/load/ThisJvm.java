package dev.distlock.benchmark.load;

import java.lang.management.ManagementFactory;

/** Readings of the running JVM. */
public final class ThisJvm {
  private static final int IDLE_PROBE_MILLIS = 50;
  private static final int MAX_IDLE_PROBES = 100;

  private ThisJvm() {}

  public static double cpuMillis() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e6;
  }

  /** The heap that survives a full collection. */
  public static long liveHeapBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  public static long jitMillis() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
  }

  /** Lets the compiler empty its queue, which it cannot do while callers fill a few cores. */
  static void awaitIdle() throws InterruptedException {
    for (int probe = 0; probe < MAX_IDLE_PROBES; probe++) {
      double before = cpuMillis();
      Thread.sleep(IDLE_PROBE_MILLIS);
      if (cpuMillis() == before) {
        return;
      }
    }
  }
}
