package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Slots that have gone from one shard to another, perhaps by way of a third. They lack keys if any
 * of those had forgotten them. So the new shard recovers unless every other roll shows no loss.
 */
final class SlotArrival {
  private final Shard to;

  /** The other shards, and the epochs that they must still be in. */
  private final Map<Shard, String> epochsOfOthers = new LinkedHashMap<>();

  /** Whether this node knows of no loss so far. The others' next heartbeats may yet show one. */
  private final boolean noLossKnown;

  /** Takes null as the shard that the slots come from if this node never saw who had them. */
  SlotArrival(@Nullable Shard from, Shard to, Collection<Shard> all, long now) {
    this.to = to;
    for (Shard shard : all) {
      if (!shard.equals(to)) {
        epochsOfOthers.put(shard, shard.membership().epoch());
      }
    }
    // A node looks at the slots before it restores its holds. Until then, it cannot tell whether a
    // shard's earlier loss hit these.
    noLossKnown =
        others().allMatch(RollMembership::hasRestoredHolds)
            && from != null
            && keysSurviveMove(from.membership(), to.membership(), now);
  }

  /** A closed shard may still lack keys, and a clock that is ahead ends their entries early. */
  private static boolean keysSurviveMove(RollMembership from, RollMembership to, long now) {
    RollReply roll = from.roll();
    return roll != null
        && roll.open()
        && from.admitsOperations()
        && !to.clockBounds(now).isAheadOf(from.clockBounds(now));
  }

  private Stream<RollMembership> others() {
    return epochsOfOthers.keySet().stream().map(Shard::membership);
  }

  /** Stops the new shard's operations. Returns whether {@link #check} must follow. */
  boolean announce(long now) {
    long fenceBound =
        others().mapToLong(other -> other.clockBounds(now).highestFence()).reduce(0, Math::max);
    return to.membership().slotsArrived(fenceBound);
  }

  /**
   * Lets the new shard's operations go on, after beginning a recovery there if keys may be lost.
   */
  CompletableFuture<?> check() {
    return isWhole()
        // A doubt must end the latest epoch, which other nodes may have answered before the move.
        .thenCompose(whole -> whole ? completedFuture(null) : to.beat().thenRun(to::beginRecovery))
        .thenRun(to.membership()::moveChecked)
        .thenRun(to::announceIfAvailable);
  }

  private CompletableFuture<Boolean> isWhole() {
    CompletableFuture<Boolean> whole = completedFuture(noLossKnown);
    if (noLossKnown) {
      for (Map.Entry<Shard, String> other : epochsOfOthers.entrySet()) {
        whole = whole.thenCombine(staysIn(other.getKey(), other.getValue()), Boolean::logicalAnd);
      }
    }
    return whole;
  }

  private static CompletableFuture<Boolean> staysIn(Shard shard, String epoch) {
    RollMembership theirs = shard.membership();
    return shard
        .beat()
        .thenApply(heard -> heard && theirs.isIn(epoch) && theirs.hasRestoredHolds());
  }
}
