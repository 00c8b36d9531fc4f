package dev.distlock.internal.redis.recovery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.jspecify.annotations.Nullable;

/**
 * What this node knows of one primary's clock, which expires its keys and makes its fences. Times
 * of that clock are in microseconds; {@code now} is the node's own.
 */
final class ServerClock {
  private long time;
  private long timeAt;
  private long fenceClock;
  private long fenceClockAt;
  private long highestFence;
  private long counterBeforeJump;

  /** Returns the most that the clock can show by now, unless it has jumped. */
  long latest(long now) {
    return time == 0 ? Long.MAX_VALUE : time + passed(now - timeAt + Timing.CLOCK_JUMP);
  }

  /**
   * Returns false if the clock has jumped in the reply's epoch, which expires keys early. The old
   * reading then stands, so that lock scripts go on refusing until a new epoch has begun.
   */
  boolean read(RollReply reply, @Nullable RollReply last, long sentAt, long now) {
    if (last != null && last.server().equals(reply.server()) && reply.time() > latest(now)) {
      counterBeforeJump = fenceBound(now);
      // A known epoch may have begun at such a time too, before the clock last stepped back.
      if (reply.epoch().equals(last.epoch()) || reply.began() <= latest(now)) {
        return false;
      }
    }
    time = reply.time();
    timeAt = sentAt;
    if (reply.open()) {
      if (reply.clock() < fenceClock) {
        sawFence(fenceBound(now)); // The clock has stepped back.
      }
      fenceClock = reply.clock();
      fenceClockAt = sentAt;
    }
    return true;
  }

  ClockBounds bounds(long now) {
    return new ClockBounds(
        latest(now), Math.max(highestFence + 1, fenceClock), fenceBound(now), counterBeforeJump);
  }

  void sawFence(long fence) {
    highestFence = Math.max(highestFence, fence);
  }

  /** No fence is ahead of the clock that made it, so this also covers those of dead nodes. */
  long fenceBound(long now) {
    return Math.max(
        highestFence + 1, fenceClock == 0 ? 0 : fenceClock + passed(now - fenceClockAt));
  }

  /** Allows 2% for drift. */
  private static long passed(long nanos) {
    return NANOSECONDS.toMicros(nanos + nanos / 50);
  }
}
