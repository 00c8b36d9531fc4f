package dev.distlock;

import static dev.distlock.internal.TimeLimits.SHORTEST_LEASE;
import static dev.distlock.internal.TimeLimits.check;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of {@link DistributedLock} that apply outside a method. Immutable. A value out of
 * range is refused with {@link IllegalArgumentException}; no duration may exceed 365 days.
 */
public final class LockOptions {

  private static final LockOptions DEFAULTS = new LockOptions(new Values());

  /** Changed only before it is put in the final field, which makes it safe to share. */
  private static final class Values {
    private @Nullable Duration waitTime;
    private @Nullable Duration leaseTime;
    private Duration minHoldTime = Duration.ZERO;
    private @Nullable Duration maxHoldTime;
    private LockMode mode = LockMode.EXCLUSIVE;
    private int permits = 1;
    private boolean untilTransactionEnds = true;
    private @Nullable Boolean freshReads;

    Values copy() {
      Values copy = new Values();
      copy.waitTime = waitTime;
      copy.leaseTime = leaseTime;
      copy.minHoldTime = minHoldTime;
      copy.maxHoldTime = maxHoldTime;
      copy.mode = mode;
      copy.permits = permits;
      copy.untilTransactionEnds = untilTransactionEnds;
      copy.freshReads = freshReads;
      return copy;
    }
  }

  private final Values values;

  private LockOptions(Values values) {
    this.values = values;
  }

  /** Returns the annotation's defaults: exclusive, with the configured times. */
  public static LockOptions defaults() {
    return DEFAULTS;
  }

  /** Sets {@link DistributedLock#waitTime}. */
  public LockOptions withWaitTime(Duration waitTime) {
    return with(copy -> copy.waitTime = check("waitTime", waitTime, Duration.ZERO));
  }

  /** Sets {@link DistributedLock#leaseTime}, to 100 ms or more. */
  public LockOptions withLeaseTime(Duration leaseTime) {
    return with(copy -> copy.leaseTime = check("leaseTime", leaseTime, SHORTEST_LEASE));
  }

  /** Sets {@link DistributedLock#minHoldTime}. */
  public LockOptions withMinHoldTime(Duration minHoldTime) {
    return with(copy -> copy.minHoldTime = check("minHoldTime", minHoldTime, Duration.ZERO));
  }

  /** Sets {@link DistributedLock#maxHoldTime}. Zero means no limit. */
  public LockOptions withMaxHoldTime(Duration maxHoldTime) {
    return with(copy -> copy.maxHoldTime = check("maxHoldTime", maxHoldTime, Duration.ZERO));
  }

  /** Sets {@link DistributedLock#untilTransactionEnds}. */
  public LockOptions withUntilTransactionEnds(boolean untilTransactionEnds) {
    return with(copy -> copy.untilTransactionEnds = untilTransactionEnds);
  }

  /** Sets {@link DistributedLock#freshReads}. */
  public LockOptions withFreshReads(boolean freshReads) {
    return with(copy -> copy.freshReads = freshReads);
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
    return with(
        copy -> {
          copy.mode = LockMode.SHARED;
          copy.permits = permits;
        });
  }

  /** Returns the wait time; empty where the configured one applies. */
  public Optional<Duration> waitTime() {
    return Optional.ofNullable(values.waitTime);
  }

  /** Returns the lease time; empty where the configured one applies. */
  public Optional<Duration> leaseTime() {
    return Optional.ofNullable(values.leaseTime);
  }

  /** Returns the least time for which the key stays taken. */
  public Duration minHoldTime() {
    return values.minHoldTime;
  }

  /** Returns how long the key may be held: zero for no limit, empty for the configured one. */
  public Optional<Duration> maxHoldTime() {
    return Optional.ofNullable(values.maxHoldTime);
  }

  /** Returns the mode. */
  public LockMode mode() {
    return values.mode;
  }

  /** Returns the most holders at a time: 1 if exclusive, {@link Integer#MAX_VALUE} if unlimited. */
  public int permits() {
    return values.permits;
  }

  /** Returns whether a surrounding transaction keeps the lock until it ends. */
  public boolean untilTransactionEnds() {
    return values.untilTransactionEnds;
  }

  /** Returns whether to check for stale reads; empty where the configured choice applies. */
  public Optional<Boolean> freshReads() {
    return Optional.ofNullable(values.freshReads);
  }

  private LockOptions with(Consumer<Values> change) {
    Values copy = values.copy();
    change.accept(copy);
    return new LockOptions(copy);
  }
}
