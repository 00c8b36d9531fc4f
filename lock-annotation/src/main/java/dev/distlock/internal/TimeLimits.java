package dev.distlock.internal;

import java.time.Duration;

/** The range of the times in options, attributes and properties. */
public final class TimeLimits {

  /** Far below the point where a deadline in nanoseconds would overflow. */
  public static final Duration LONGEST = Duration.ofDays(365);

  public static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

  private TimeLimits() {}

  /** Returns the time, or throws {@link IllegalArgumentException} if it is out of range. */
  public static Duration check(String name, Duration time, Duration least) {
    if (time.compareTo(least) < 0 || time.compareTo(LONGEST) > 0) {
      String from = least.toSeconds() > 0 ? least.toSeconds() + "s" : least.toMillis() + "ms";
      throw new IllegalArgumentException(
          "%s must be between %s and %dd, but is %s".formatted(name, from, LONGEST.toDays(), time));
    }
    return time;
  }
}
