package dev.distlock;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of {@link DistributedLock} that apply outside a method. Immutable. A value out of
 * range is refused with {@link IllegalArgumentException}; no duration may exceed 365 days.
 */
public final class LockOptions {

  private static final Duration SHORTEST_LEASE = Duration.ofMillis(100);
  private static final Duration LONGEST = Duration.ofDays(365);
  private static final LockOptions DEFAULTS =
      new LockOptions(null, null, Duration.ZERO, null, LockMode.EXCLUSIVE, 1, true, null);

  private final @Nullable Duration waitTime;
  private final @Nullable Duration leaseTime;
  private final Duration minHoldTime;
  private final @Nullable Duration maxHoldTime;
  private final LockMode mode;
  private final int permits;
  private final boolean untilTransactionEnds;
  private final @Nullable Boolean freshReads;

  private LockOptions(
      @Nullable Duration waitTime,
      @Nullable Duration leaseTime,
      Duration minHoldTime,
      @Nullable Duration maxHoldTime,
      LockMode mode,
      int permits,
      boolean untilTransactionEnds,
      @Nullable Boolean freshReads) {
    this.waitTime = waitTime;
    this.leaseTime = leaseTime;
    this.minHoldTime = minHoldTime;
    this.maxHoldTime = maxHoldTime;
    this.mode = mode;
    this.permits = permits;
    this.untilTransactionEnds = untilTransactionEnds;
    this.freshReads = freshReads;
  }

  /** Returns the annotation's defaults: exclusive, with the configured times. */
  public static LockOptions defaults() {
    return DEFAULTS;
  }

  /** Sets {@link DistributedLock#waitTime}. */
  public LockOptions withWaitTime(Duration waitTime) {
    checkRange("waitTime", waitTime, Duration.ZERO);
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Sets {@link DistributedLock#leaseTime}, to 100 ms or more. */
  public LockOptions withLeaseTime(Duration leaseTime) {
    checkRange("leaseTime", leaseTime, SHORTEST_LEASE);
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Sets {@link DistributedLock#minHoldTime}. */
  public LockOptions withMinHoldTime(Duration minHoldTime) {
    checkRange("minHoldTime", minHoldTime, Duration.ZERO);
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Sets {@link DistributedLock#maxHoldTime}. Zero means no limit. */
  public LockOptions withMaxHoldTime(Duration maxHoldTime) {
    checkRange("maxHoldTime", maxHoldTime, Duration.ZERO);
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Sets {@link DistributedLock#untilTransactionEnds}. */
  public LockOptions withUntilTransactionEnds(boolean untilTransactionEnds) {
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Sets {@link DistributedLock#freshReads}. */
  public LockOptions withFreshReads(boolean freshReads) {
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        mode,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Makes the lock {@link LockMode#SHARED}, among any number of holders. */
  public LockOptions shared() {
    return shared(Integer.MAX_VALUE);
  }

  /** Makes the lock {@link LockMode#SHARED}, with {@link DistributedLock#permits}. */
  public LockOptions shared(int permits) {
    if (permits < 1) {
      throw new IllegalArgumentException("permits must be 1 or more, but is " + permits);
    }
    return new LockOptions(
        waitTime,
        leaseTime,
        minHoldTime,
        maxHoldTime,
        LockMode.SHARED,
        permits,
        untilTransactionEnds,
        freshReads);
  }

  /** Returns the wait time; empty where the configured one applies. */
  public Optional<Duration> waitTime() {
    return Optional.ofNullable(waitTime);
  }

  /** Returns the lease time; empty where the configured one applies. */
  public Optional<Duration> leaseTime() {
    return Optional.ofNullable(leaseTime);
  }

  /** Returns the least time for which the key stays taken. */
  public Duration minHoldTime() {
    return minHoldTime;
  }

  /** Returns how long the key may be held: zero for no limit, empty for the configured one. */
  public Optional<Duration> maxHoldTime() {
    return Optional.ofNullable(maxHoldTime);
  }

  /** Returns the mode. */
  public LockMode mode() {
    return mode;
  }

  /** Returns the most holders at a time: 1 if exclusive, {@link Integer#MAX_VALUE} if unlimited. */
  public int permits() {
    return permits;
  }

  /** Returns whether a surrounding transaction keeps the lock until it ends. */
  public boolean untilTransactionEnds() {
    return untilTransactionEnds;
  }

  /** Returns whether reads must be fresh; empty where the configured choice applies. */
  public Optional<Boolean> freshReads() {
    return Optional.ofNullable(freshReads);
  }

  private static void checkRange(String name, Duration value, Duration least) {
    if (value.compareTo(least) < 0 || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          "%s must be between %dms and %dd, but is %s"
              .formatted(name, least.toMillis(), LONGEST.toDays(), value));
    }
  }
}
