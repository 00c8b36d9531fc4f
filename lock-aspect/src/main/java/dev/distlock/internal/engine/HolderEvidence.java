package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * News that a key has a holder. A caller is told "busy" only on such evidence.
 *
 * @param since the key had that holder at this instant, or later
 */
record HolderEvidence(Occupant holder, long since, long heardAt) {

  /** How long the news counts: three re-asks. */
  static final long FRESH_NANOS = MILLISECONDS.toNanos(750);

  static final HolderEvidence NONE =
      new HolderEvidence(Occupant.UNKNOWN, Long.MIN_VALUE, Long.MIN_VALUE);

  boolean showsHolderSince(long instant, long now) {
    return since >= instant && heardAt > now - FRESH_NANOS;
  }
}
