package dev.distlock.internal.redis.recovery;

import static dev.distlock.internal.redis.recovery.Timing.NEVER;

import java.util.Arrays;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * What this node has done and seen in one epoch. None of it holds for the next, which gets a new
 * object. The monitor of its {@link RollMembership} guards it.
 */
final class Epoch {
  /** Where this node is in the epoch. {@code roll.lua} reads these names. */
  enum Phase {
    /** Some of its holds may not have been confirmed in this epoch yet. */
    RESTORING,
    /** Each of its holds has been confirmed in this epoch, or is no longer relied on. */
    RESTORED,
    /** Redis may have forgotten with no sign in the roll. The next heartbeat ends the epoch. */
    DOUBTING,
    /** As doubting, but the epoch and the list are those of another shard's roll. */
    INHERITED
  }

  private final String name;
  private final long pauseEndsAt;

  /** For each slot, the least that its fence counter can be. */
  private final long[] leastCounters = new long[ClusterSlotHashUtil.SLOT_COUNT];

  private Phase phase;
  private long primaryConfirmedAt = NEVER;

  private Epoch(String name, Phase phase, long pauseEndsAt) {
    this.name = name;
    this.phase = phase;
    this.pauseEndsAt = pauseEndsAt;
    Arrays.fill(leastCounters, RollMembership.SOME_COUNTER);
  }

  /** Stands in until the first heartbeat is answered. Its name is empty. */
  static Epoch beforeFirstHeartbeat() {
    return new Epoch("", Phase.RESTORING, 0);
  }

  /** Takes the instant until which this node keeps the epoch closed, for nodes it may not know. */
  static Epoch entered(String name, long pauseEndsAt) {
    return new Epoch(name, Phase.RESTORING, pauseEndsAt);
  }

  /** Returns this epoch as a new shard takes it over, only to end it. */
  Epoch inherited() {
    return new Epoch(name, Phase.INHERITED, 0);
  }

  String name() {
    return name;
  }

  Phase phase() {
    return phase;
  }

  boolean isPauseOver(long now) {
    return now >= pauseEndsAt;
  }

  /** A doubt is final, so holds that were restored before it do not count. */
  void holdsRestored() {
    if (phase == Phase.RESTORING) {
      phase = Phase.RESTORED;
    }
  }

  void doubt() {
    if (phase != Phase.INHERITED) {
      phase = Phase.DOUBTING;
    }
  }

  boolean isDoubted() {
    return phase == Phase.DOUBTING || phase == Phase.INHERITED;
  }

  void primaryConfirmed(long at) {
    primaryConfirmedAt = Math.max(primaryConfirmedAt, at);
  }

  /** Returns when the server was last known to be the primary, or {@link Timing#NEVER}. */
  long primaryConfirmedAt() {
    return primaryConfirmedAt;
  }

  void sawCounter(int slot, long counter) {
    leastCounters[slot] = counter;
  }

  long leastCounter(int slot) {
    return leastCounters[slot];
  }
}
