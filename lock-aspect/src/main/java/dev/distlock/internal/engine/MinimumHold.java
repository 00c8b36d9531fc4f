package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

/** The instant until which a key stays taken, even after its release. */
record MinimumHold(long until) {

  /** Ends where the clock begins, and so is always over. */
  static final MinimumHold NONE = new MinimumHold(0);

  static MinimumHold of(long now, long millis) {
    return millis == 0 ? NONE : NONE.extendedBy(now, millis);
  }

  /** Returns one that also lasts for so long from now. */
  MinimumHold extendedBy(long now, long millis) {
    return new MinimumHold(Math.max(until, now + MILLISECONDS.toNanos(millis)));
  }

  boolean isNone() {
    return until == NONE.until;
  }

  /** Rounds up, so that the store never frees the key early. */
  long millisLeftAt(long now) {
    return until > now ? NANOSECONDS.toMillis(until - now) + 1 : 0;
  }
}
