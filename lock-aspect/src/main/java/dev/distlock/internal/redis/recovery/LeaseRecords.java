package dev.distlock.internal.redis.recovery;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreListener;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every hold that this node may believe in, kept so that it can be put back in a new epoch. */
public final class LeaseRecords {
  private final Map<Long, LeaseRecord> records = new ConcurrentHashMap<>();

  private final Clock clock;
  private volatile StoreListener listener = notice -> {};

  public LeaseRecords(Clock clock) {
    this.clock = clock;
  }

  public void listen(StoreListener listener) {
    this.listener = listener;
  }

  public StoreListener listener() {
    return listener;
  }

  public @Nullable LeaseRecord find(long ownerId) {
    return records.get(ownerId);
  }

  // Answers are noted under the monitor of the roll, so that no new epoch can overlook one.

  public void acquired(LeaseRecord record, long fence, Confirmation by, long now) {
    record.acquired(fence, by, now);
    records.put(record.owner.id(), record);
  }

  public void waits(LeaseRecord record, int ask, Confirmation by) {
    record.waits(ask, by);
    records.put(record.owner.id(), record);
  }

  public void released(LeaseRecord record, boolean held, Confirmation by, long now) {
    record.released(held, by);
    if (!record.matters(now)) {
      records.remove(record.owner.id());
    }
  }

  /** The record stays until the engine has been told, as the roll is not answered before that. */
  public void renewalRefused(LeaseRecord record) {
    if (record.renewalRefused()) {
      listener.revoked(record.owner);
      records.remove(record.owner.id());
    }
  }

  /** Confirms or revokes each hold that is chosen. Completes with whether none is left to do. */
  public CompletableFuture<Boolean> putBack(
      Predicate<LeaseRecord> unconfirmed,
      Function<LeaseRecord.PutBack, CompletableFuture<?>> send) {
    var backs = due(unconfirmed).flatMap(record -> Stream.ofNullable(record.putBack(clock.now())));
    var sent = backs.toList().stream().map(send).toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(sent).handle((done, failure) -> due(unconfirmed).count() == 0);
  }

  private Stream<LeaseRecord> due(Predicate<LeaseRecord> unconfirmed) {
    return records.values().stream().filter(hold -> hold.matters(clock.now())).filter(unconfirmed);
  }

  public void dropObsolete() {
    long now = clock.now();
    // Atomic with the put that follows an acquisition, which removeIf is not.
    for (Long id : records.keySet()) {
      records.computeIfPresent(id, (same, record) -> record.isObsolete(now) ? null : record);
    }
  }
}
