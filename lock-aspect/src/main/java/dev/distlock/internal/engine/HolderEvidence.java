package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** The latest news that a key has a holder. A caller is told "busy" only on such evidence. */
final class HolderEvidence {
  /** How long the news counts: three re-asks. */
  static final long FRESH_NANOS = MILLISECONDS.toNanos(750);

  private String holder = "";
  private boolean seen;
  private long since;
  private long heardAt;

  /** Records news, heard now, that the key had a holder at or after an earlier instant. */
  void saw(String holder, long since, long now) {
    this.holder = holder;
    this.seen = true;
    this.since = since;
    this.heardAt = now;
  }

  String holder() {
    return holder;
  }

  void forget() {
    seen = false;
  }

  boolean showsHolderSince(long instant, long now) {
    return seen && since >= instant && heardAt > now - FRESH_NANOS;
  }
}
