package dev.distlock.benchmark.load;

/**
 * Threads that each make one call after another.
 *
 * @param threads on each node
 * @param holdMillis how long the body sleeps
 * @param pauseMillis how long a thread sleeps between calls
 * @param writePercent the share of calls that take the write lock, whatever the workload's style
 */
record Load(int nodes, int threads, Keys keys, int holdMillis, int pauseMillis, int writePercent) {
  static Load freeKeys(int threads) {
    return of(1, threads, Keys.FREE);
  }

  static Load of(int nodes, int threads, Keys keys) {
    return new Load(nodes, threads, keys, 0, 0, 0);
  }

  Load timed(int holdMillis, int pauseMillis) {
    return new Load(nodes, threads, keys, holdMillis, pauseMillis, writePercent);
  }

  Load writing(int percent) {
    return new Load(nodes, threads, keys, holdMillis, pauseMillis, percent);
  }

  int keyCount() {
    return Math.max(nodes * threads * Keys.PER_THREAD, Keys.SKEWED_COUNT);
  }

  @Override
  public String toString() {
    return (nodes == 1 ? "" : nodes + " nodes x ")
        + (threads == 1 ? "1 thread, " : threads + " threads, ")
        + keys
        + (holdMillis == 0 ? "" : ", " + holdMillis + " ms body")
        + (pauseMillis == 0 ? "" : ", " + pauseMillis + " ms between calls")
        + (writePercent == 0 ? "" : ", " + writePercent + "% writes");
  }
}
