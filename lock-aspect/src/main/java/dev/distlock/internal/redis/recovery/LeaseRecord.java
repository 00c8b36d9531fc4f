package dev.distlock.internal.redis.recovery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.Owner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the store must remember of one owner, to put its hold back. */
public final class LeaseRecord {
  public final Owner owner;
  public final StoredKey key;

  @GuardedBy("this")
  private String epoch = "";

  @GuardedBy("this")
  private long fence;

  @GuardedBy("this")
  private long counter;

  @GuardedBy("this")
  private long trustedUntil;

  @GuardedBy("this")
  private long keepUntil;

  @GuardedBy("this")
  private int ask;

  @GuardedBy("this")
  private long askedAt;

  @GuardedBy("this")
  private boolean releasing;

  @GuardedBy("this")
  private boolean refused;

  public LeaseRecord(Owner owner, StoredKey key) {
    this.owner = owner;
    this.key = key;
  }

  /** The engine believes in the hold no longer than this. */
  public synchronized long trustedUntil() {
    return refused ? 0 : trustedUntil;
  }

  /** Returns the stamp for an operation, as {@code survival.lua} describes it. */
  public synchronized String stamp(RollReply roll, long now) {
    boolean hasMinimum = fence == 0 ? owner.spec().minHoldMillis() > 0 : keepUntil > now;
    return " " + (hasMinimum ? "-" : roll.epoch()) + " " + (roll.open() ? 0 : fence);
  }

  /** Returns the counter with which an operation puts the hold back first, or 0 if it must not. */
  public synchronized long putBackCounter(
      boolean renews, RollReply roll, ClockBounds clock, long now) {
    return !roll.open() && matters(now) && !(releasing && renews)
        ? Math.max(counter, clock.counterBeforeJump())
        : 0;
  }

  public synchronized void waits(int ask, Confirmation by) {
    this.ask = ask;
    askedAt = by.sentAt();
    epoch = by.epoch();
  }

  public synchronized boolean hasWaited() {
    return ask > 0;
  }

  /** Returns whether the notice starts a hold: it must answer the last ask, in this epoch. */
  public synchronized boolean granted(GrantNotice notice, Predicate<String> isPresentEpoch) {
    if (notice.ask() != ask || !isPresentEpoch.test(epoch)) {
      return false;
    }
    fence = notice.fence();
    counter = Math.max(counter, fence);
    long millis = Math.min(notice.validMillis(), owner.spec().leaseMillis());
    trustedUntil = Math.max(trustedUntil, Clock.deadline(askedAt, millis));
    return true;
  }

  public synchronized void acquired(long fence, Confirmation by, long now) {
    this.fence = fence;
    refused = false;
    long minimum = MILLISECONDS.toNanos(owner.spec().minHoldMillis());
    keepUntil = minimum == 0 ? 0 : now + minimum;
    confirmed(by);
  }

  /** A renewal for longer than the lease carries a minimum hold. */
  public synchronized void renewed(long millis, Confirmation by) {
    if (!releasing) {
      if (millis > owner.spec().leaseMillis()) {
        keepUntil = Math.max(keepUntil, by.sentAt() + MILLISECONDS.toNanos(millis));
      }
      confirmed(by);
    }
  }

  @GuardedBy("this")
  private void confirmed(Confirmation by) {
    epoch = by.epoch();
    counter = Math.max(counter, by.counter());
    long leaseEnd = Clock.deadline(by.sentAt(), owner.spec().leaseMillis());
    trustedUntil = Math.max(trustedUntil, Math.min(leaseEnd, by.trustedUntil()));
  }

  /** Returns whether this ends the hold. A renewal may well come after its own release. */
  public synchronized boolean renewalRefused() {
    refused |= !releasing;
    return refused;
  }

  /** From now on the hold matters only for the verdict on its release, and for its minimum. */
  public synchronized void releasing(long keepMillis, long verdictDue, long now) {
    releasing = true;
    trustedUntil = Math.min(trustedUntil, verdictDue);
    keepUntil = keepMillis == 0 ? 0 : now + MILLISECONDS.toNanos(keepMillis);
  }

  public synchronized void released(boolean held, Confirmation by) {
    trustedUntil = 0;
    epoch = by.epoch();
    counter = held ? Math.max(counter, by.counter()) : counter;
  }

  public synchronized boolean matters(long now) {
    return fence > 0 && Math.max(trustedUntil, keepUntil) > now;
  }

  public synchronized boolean isObsolete(long now) {
    return !matters(now) && (releasing || now - askedAt > SECONDS.toNanos(5));
  }

  public synchronized String epoch() {
    return epoch;
  }

  /** Returns what confirms the hold in a new epoch; null while the engine's own release will. */
  public synchronized @Nullable PutBack putBack(long now) {
    long keepMillis = Math.max(0, NANOSECONDS.toMillis(keepUntil - now));
    if (!releasing) {
      return new PutBack(this, true, Math.max(owner.spec().leaseMillis(), keepMillis));
    }
    return trustedUntil > now ? null : new PutBack(this, false, keepMillis);
  }

  /** A renewal, or else a release that keeps the key for the rest of its minimum hold. */
  public record PutBack(LeaseRecord record, boolean renews, long millis) {}
}
