package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreListener;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every hold that this node may believe in, kept so that it can be put back in a new epoch. */
final class LeaseRecords {
  private final Map<Long, LeaseRecord> records = new ConcurrentHashMap<>();
  private final KeyLayout layout;
  private final Clock clock;
  private volatile StoreListener listener = notice -> {};

  LeaseRecords(KeyLayout layout, Clock clock) {
    this.layout = layout;
    this.clock = clock;
  }

  void listen(StoreListener listener) {
    this.listener = listener;
  }

  StoreListener listener() {
    return listener;
  }

  @Nullable LeaseRecord find(long ownerId) {
    return records.get(ownerId);
  }

  /** Notes an answer, under the monitor of the roll, so that no new epoch can overlook it. */
  void note(ScriptOperation operation, LeaseRecord record, long reply, Confirmation by, long now) {
    if (operation.verb.acquires() && reply > 0) {
      record.acquired(reply, by, now);
      records.put(record.owner.id(), record);
    } else if (operation.verb == ScriptOperation.Verb.ACQUIRE_OR_WAIT) {
      record.waits(requireNonNull(operation.ask).number(), by);
      records.put(record.owner.id(), record);
    } else if (operation.verb == ScriptOperation.Verb.RENEW && reply > 0) {
      record.renewed(operation.millis, by);
    } else if (operation.verb.releases()) {
      record.released(reply > 0, by);
      if (!record.matters(now)) {
        records.remove(record.owner.id());
      }
    }
  }

  /** The record stays until the engine has been told, as the roll is not answered before that. */
  void renewalRefused(LeaseRecord record) {
    if (record.renewalRefused()) {
      listener.revoked(record.owner);
      records.remove(record.owner.id());
    }
  }

  /** Confirms or revokes each hold that is chosen. Completes with whether none is left to do. */
  CompletableFuture<Boolean> putBack(
      Predicate<LeaseRecord> unconfirmed, Consumer<ScriptOperation> send) {
    long now = clock.now();
    List<ScriptOperation> operations =
        records.values().stream()
            .filter(record -> record.matters(now) && unconfirmed.test(record))
            .flatMap(record -> Stream.ofNullable(record.putBack(layout, now)))
            .toList();
    operations.forEach(send);
    return CompletableFuture.allOf(operations.toArray(CompletableFuture<?>[]::new))
        .handle(
            (done, failure) ->
                records.values().stream()
                    .noneMatch(record -> record.matters(clock.now()) && unconfirmed.test(record)));
  }

  void dropObsolete() {
    long now = clock.now();
    // Atomic with the put that follows an acquisition, which removeIf is not.
    records
        .keySet()
        .forEach(
            id ->
                records.computeIfPresent(
                    id, (same, record) -> record.isObsolete(now) ? null : record));
  }
}
