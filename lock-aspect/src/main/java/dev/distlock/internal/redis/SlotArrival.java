package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Slots that have gone from one shard to another. They lack keys if the old shard had forgotten
 * them, so the new one recovers unless the old one's roll shows that it had not.
 *
 * @param from null if it is not known
 * @param epoch the open epoch that the old shard must still be in; empty if none will do
 */
record SlotArrival(@Nullable Shard from, Shard to, String epoch) {

  static SlotArrival of(@Nullable Shard from, Shard to, long now) {
    RollReply roll = from == null ? null : from.membership.roll();
    boolean mayBeWhole =
        from != null
            && roll != null
            && roll.open()
            && from.membership.admitsOperations()
            && !to.membership.clockBounds(now).isAheadOf(from.membership.clockBounds(now));
    return new SlotArrival(from, to, mayBeWhole ? requireNonNull(roll).epoch() : "");
  }

  /** Stops the new shard's operations. Returns whether {@link #check} must follow. */
  boolean announce(long now) {
    return to.membership.slotsArrived(
        from == null ? 0 : from.membership.clockBounds(now).highestFence());
  }

  void check() {
    isWhole()
        // A doubt must end the latest epoch, which other nodes may have answered before the move.
        .thenCompose(whole -> whole ? completedFuture(null) : to.beat().thenRun(to::beginRecovery))
        .thenRun(to.membership::moveChecked)
        .thenRun(to::announceIfAvailable);
  }

  private CompletableFuture<Boolean> isWhole() {
    if (from == null || epoch.isEmpty()) {
      return completedFuture(false);
    }
    RollMembership theirs = from.membership;
    return from.beat().thenApply(heard -> heard && theirs.isIn(epoch) && !theirs.isDoubting());
  }
}
