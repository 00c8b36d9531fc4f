package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.ScriptOperation.Priority;
import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.LeaseRecord.Restoration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Confirms each of this node's holds in the present epoch of the shard that now has its slot. */
final class HoldRestorer {
  private final StoreParts parts;
  private final Topology topology;
  private final Shards shards;

  HoldRestorer(StoreParts parts, Topology topology, Shards shards) {
    this.parts = parts;
    this.topology = topology;
    this.shards = shards;
  }

  /**
   * Completes with whether every hold has been confirmed or revoked. It looks at the slots first,
   * and covers all shards: a slot may have left the shard that forgot, and without its keys.
   */
  CompletableFuture<Boolean> restoreAll() {
    return (parts.layout().isSharded() ? topology.refresh() : completedFuture(true))
        .thenCompose(refreshed -> parts.guard().get("restoring holds", this::send));
  }

  private CompletableFuture<Boolean> send() {
    List<ScriptOperation> due =
        unconfirmed().flatMap(record -> operationFor(record).stream()).toList();
    var replies = due.stream().map(shards::submit).toArray(CompletableFuture<?>[]::new);
    // Not by the replies: a further epoch may have begun while they were on their way.
    return CompletableFuture.allOf(replies).handle((done, failure) -> unconfirmed().count() == 0);
  }

  private Stream<LeaseRecord> unconfirmed() {
    return parts.leases().needingKeys(parts.clock()).filter(record -> !isConfirmed(record));
  }

  private boolean isConfirmed(LeaseRecord record) {
    Shard shard = shards.of(record.slot());
    return shard != null && shard.membership().isIn(record.epoch());
  }

  private Optional<ScriptOperation> operationFor(LeaseRecord record) {
    Restoration restoration = record.restoration(parts.now());
    if (restoration instanceof Restoration.Renewal renewal) {
      return Optional.of(
          ScriptOperation.onHold(Verb.RENEW, record, renewal.millis(), Priority.ROUTINE));
    } else if (restoration instanceof Restoration.Release release) {
      return Optional.of(
          ScriptOperation.onHold(Verb.RELEASE, record, release.keepMillis(), Priority.ROUTINE));
    }
    return Optional.empty();
  }
}
