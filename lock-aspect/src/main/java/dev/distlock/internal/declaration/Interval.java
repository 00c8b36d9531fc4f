package dev.distlock.internal.declaration;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.declaration.Schedule.Period;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.OptionalLong;

/**
 * The periods of a {@code fixedRate} or {@code fixedDelay} trigger. Each ends just before this
 * node's next tick, so that a lone node misses no run. Its {@link Schedule} calls it from one
 * thread at a time.
 */
final class Interval {

  enum Kind {
    FIXED_RATE("rate", 5_000),
    FIXED_DELAY("delay", 10);

    /** A part of the period's key in Redis, on which all releases must agree. */
    private final String label;

    /** The most by which a period ends before the next tick. */
    private final long longestMarginMillis;

    Kind(String label, long longestMarginMillis) {
      this.label = label;
      this.longestMarginMillis = longestMarginMillis;
    }
  }

  /** Orders by the next expected tick. An interval that has never fired is expected at once. */
  static final Comparator<Interval> NEXT_FIRST =
      Comparator.comparingLong(interval -> interval.nextTick.orElse(0));

  private final Kind kind;
  private final String name;
  private final long lengthMillis;
  private final long startedNanos;

  /** When the next tick is expected, in milliseconds since start-up. Empty before the first. */
  private OptionalLong nextTick = OptionalLong.empty();

  /** {@code position} tells apart the intervals of one method. */
  Interval(Kind kind, int position, Duration length, Instant started) {
    this.kind = kind;
    this.name = kind.label + position + "-" + length;
    this.lengthMillis = Math.max(1, length.toMillis());
    this.startedNanos = System.nanoTime() - Duration.between(started, Instant.now()).toNanos();
  }

  /** Notes a tick that fires now, and returns its period. */
  Period fired() {
    long now = NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
    long late = lateness(now);
    long half = lengthMillis / 2;
    // At a fixed rate, the tick after a late one comes on time again, and so sooner.
    boolean nextComesSooner = nextTick.isPresent() && late <= half;
    nextTick = OptionalLong.of(now + lengthMillis - (nextComesSooner ? late : 0));
    long margin = Math.min(lengthMillis / 10, kind.longestMarginMillis);
    long hold = lengthMillis - Math.min(late, half) - margin;
    return new Period(name, hold, /* fromEnd= */ kind == Kind.FIXED_DELAY);
  }

  /** Returns by how much a tick may be late, which shortens its period. */
  private long lateness(long now) {
    if (kind == Kind.FIXED_DELAY) {
      return 0; // The delay counts from the end of this run, whenever it began.
    }
    if (nextTick.isEmpty()) {
      return now; // The first due time is unknown, but was not before start-up.
    }
    return Math.max(0, now - nextTick.getAsLong()) % lengthMillis;
  }
}
