package dev.distlock.simulation;

import dev.distlock.internal.store.Clock;

/** One node's view of time. It drifts, and runs nothing while the node is paused or dead. */
final class NodeClock implements Clock {

  /** Just inside the 1% that a lease's deadline allows for. */
  static final int MAX_DRIFT_PPM = 9_900;

  private final Timeline time;
  private final Dice dice;
  private final double rate;
  private long resumesAt;
  private boolean dead;

  NodeClock(Timeline time, Dice dice, int driftPpm) {
    this.time = time;
    this.dice = dice;
    this.rate = 1 + driftPpm / 1e6;
  }

  @Override
  public long now() {
    return (long) (time.now() * rate);
  }

  @Override
  public Alarm at(long instant, Runnable task) {
    boolean[] cancelled = {false};
    time.at(
        trueNanos(instant) + 1,
        () -> {
          // An alarm that fell due during a pause is about to run: it is too late to cancel it.
          if (!cancelled[0]) {
            run(task);
          }
        });
    return () -> cancelled[0] = true;
  }

  long trueNanos(long localNanos) {
    return (long) Math.ceil(localNanos / rate);
  }

  /** Runs the task on this node. What piles up in a pause runs in any order, as threads would. */
  void run(Runnable task) {
    if (isRunning()) {
      task.run();
    } else if (!dead) {
      time.at(resumesAt + dice.between(0, 5), () -> run(task));
    }
  }

  void pause(long nanos) {
    resumesAt = Math.max(resumesAt, time.now() + nanos);
  }

  void crash() {
    dead = true;
  }

  boolean isRunning() {
    return !dead && time.now() >= resumesAt;
  }

  boolean isDead() {
    return dead;
  }

  /** Returns the true time at which the latest pause ends. */
  long resumesAt() {
    return resumesAt;
  }
}
