package dev.distlock.internal.redis.recovery;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Owner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record of every owner on this node that has a hold, or may be granted one.
 *
 * <p>Answers are recorded within {@link RollMembership#withinOneEpoch}, so a new epoch finds every
 * hold of the one before.
 */
public final class LeaseRecords {
  private final ConcurrentMap<Long, LeaseRecord> byOwnerId = new ConcurrentHashMap<>();
  private final Consumer<Owner> onRevoked;

  /** Takes what tells the engine that a hold is gone. */
  public LeaseRecords(Consumer<Owner> onRevoked) {
    this.onRevoked = onRevoked;
  }

  public @Nullable LeaseRecord find(long ownerId) {
    return byOwnerId.get(ownerId);
  }

  public void acquired(LeaseRecord record, long fence, Confirmation by, long now) {
    record.acquired(fence, by, now);
    byOwnerId.put(record.owner().id(), record);
  }

  public void waits(LeaseRecord record, int ask, Confirmation by) {
    record.waits(ask, by);
    byOwnerId.put(record.owner().id(), record);
  }

  public void released(LeaseRecord record, boolean held, Confirmation by, long now) {
    record.released(held, by);
    if (!record.needsKey(now)) {
      byOwnerId.remove(record.owner().id());
    }
  }

  /**
   * Tells the engine first. Once the record has gone, this node may answer the roll, and another
   * may take the key. The caller has no monitor.
   */
  public void renewalRefused(LeaseRecord record) {
    if (record.renewalRefused()) {
      onRevoked.accept(record.owner());
      byOwnerId.remove(record.owner().id());
    }
  }

  /** Returns the records whose keys must stay taken. */
  public Stream<LeaseRecord> needingKeys(Clock clock) {
    return byOwnerId.values().stream().filter(record -> record.needsKey(clock.now()));
  }

  public void dropObsolete(long now) {
    // Atomic with the put that follows an acquisition, which removeIf is not.
    for (Long id : byOwnerId.keySet()) {
      byOwnerId.computeIfPresent(id, (same, record) -> record.isObsolete(now) ? null : record);
    }
  }
}
