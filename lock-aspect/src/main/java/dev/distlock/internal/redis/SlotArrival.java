package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Slots that have gone from one shard to another, perhaps by way of a third. They lack keys if any
 * of those had forgotten them. So the new shard recovers unless every other roll shows no loss.
 *
 * @param from null if it is not known
 * @param others the other shards, and the epochs that they must still be in
 */
record SlotArrival(@Nullable Shard from, Shard to, List<Seen> others, boolean mayBeWhole) {
  record Seen(Shard shard, String epoch) {
    CompletableFuture<Boolean> stillHolds() {
      RollMembership theirs = shard.membership;
      return shard.beat().thenApply(heard -> heard && theirs.isIn(epoch) && theirs.isSettled());
    }
  }

  static SlotArrival of(@Nullable Shard from, Shard to, Collection<Shard> all, long now) {
    List<Seen> others =
        all.stream()
            .filter(shard -> !shard.equals(to))
            .map(shard -> new Seen(shard, shard.membership.epoch()))
            .toList();
    RollReply roll = from == null ? null : from.membership.roll();
    // A node looks at the slots before it settles, so it knows which ones an earlier loss hit.
    boolean mayBeWhole =
        others.stream().allMatch(seen -> seen.shard.membership.isSettled())
            && from != null
            && roll != null
            && roll.open()
            && from.membership.admitsOperations()
            && !to.membership.clockBounds(now).isAheadOf(from.membership.clockBounds(now));
    return new SlotArrival(from, to, others, mayBeWhole);
  }

  /** Stops the new shard's operations. Returns whether {@link #check} must follow. */
  boolean announce(long now) {
    var fences = others.stream().map(seen -> seen.shard.membership.clockBounds(now).highestFence());
    return to.membership.slotsArrived(fences.reduce(0L, Math::max));
  }

  void check() {
    CompletableFuture<Boolean> isWhole = completedFuture(mayBeWhole);
    for (Seen seen : mayBeWhole ? others : List.<Seen>of()) {
      isWhole = isWhole.thenCombine(seen.stillHolds(), Boolean::logicalAnd);
    }
    isWhole
        // A doubt must end the latest epoch, which other nodes may have answered before the move.
        .thenCompose(whole -> whole ? completedFuture(null) : to.beat().thenRun(to::beginRecovery))
        .thenRun(to.membership::moveChecked)
        .thenRun(to::announceIfAvailable);
  }
}
