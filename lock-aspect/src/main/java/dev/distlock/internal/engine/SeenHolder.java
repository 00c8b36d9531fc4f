package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The latest news that a key has a holder. Without such news a caller is never told "busy", or an
 * outage would pass for contention.
 *
 * @param since the key had that holder at this instant, or later
 * @param heardAt when the news arrived
 */
record SeenHolder(Occupant occupant, long since, long heardAt) {

  /** How long the news counts. A claim that stands in line asks three times in this time. */
  static final long RECENT_NANOS = MILLISECONDS.toNanos(750);

  static final SeenHolder NONE = new SeenHolder(Occupant.UNKNOWN, Long.MIN_VALUE, Long.MIN_VALUE);

  boolean isRecent(long now) {
    return heardAt > now - RECENT_NANOS;
  }

  /** Returns whether the news is recent, and shows the key taken at some time since the instant. */
  boolean showsBusySince(long instant, long now) {
    return since >= instant && isRecent(now);
  }
}
