package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.Deployment;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.redis.recovery.RollReply.Replicas;
import dev.distlock.internal.redis.recovery.Timing;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds out whether a connection's server was still the primary when it took a heartbeat. */
final class VouchSearch {
  private final StoreParts parts;
  private final Shard shard;
  private final PrimaryConnection connection;
  private final boolean byAddress;

  // Used on the link's thread only.
  private long askedAt;

  VouchSearch(StoreParts parts, Shard shard, PrimaryConnection connection) {
    this.parts = parts;
    this.shard = shard;
    this.connection = connection;
    byAddress = parts.driver().deployment().kind() == Deployment.Kind.ADDRESS;
    askedAt = parts.now() - Timing.PATIENT_GAP;
  }

  /** The replicas can show that the server is still the primary. Otherwise, ask who names it. */
  void findFor(RollReply reply, long sentAt) {
    boolean bySentinel = parts.driver().deployment().kind() == Deployment.Kind.SENTINEL;
    boolean shown =
        reply.replicas() == Replicas.PRESENT || (reply.replicas() == Replicas.NONE && !bySentinel);
    if (shown) {
      shard.membership.vouched(reply, sentAt, parts.now());
    }
    // An address can also be pointed at a server that never was a replica.
    boolean addressIsDue =
        byAddress && sentAt - askedAt >= Timing.ADDRESS_GAP && connection.lastUsedAt() > askedAt;
    if (addressIsDue || (!shown && sentAt - askedAt >= Timing.PATIENT_GAP)) {
      askedAt = sentAt;
      var named =
          byAddress
              ? parts.driver().connect(connection.server).thenCompose(link -> finds(link, reply))
              : shard.shards.topology.isNamedByMajority(connection.server, shard.slot);
      named.whenComplete((yes, failure) -> asked(reply, sentAt, failure == null && yes, failure));
    }
  }

  private void asked(RollReply reply, long sentAt, boolean named, @Nullable Throwable failure) {
    shard.vouchFailure = failure;
    if (named) {
      shard.membership.vouched(reply, sentAt, parts.now());
      shard.announceIfAvailable();
    } else if (failure == null && byAddress && shard.membership.isIn(reply.epoch())) {
      String message = "the address of Redis leads to another server";
      connection.end(new StoreFault(Kind.REFUSED, message, null));
    } else {
      shard.shards.topology.refresh();
    }
  }

  /** A new connection has reached the same server if it finds the heartbeat just written. */
  private CompletableFuture<Boolean> finds(RedisLink link, RollReply reply) {
    Clock.Alarm silence = parts.clock().after(parts.settings().timeout().toNanos(), link::close);
    return parts
        .peek(link, shard.slot)
        .whenComplete(
            (found, failure) -> {
              silence.cancel();
              link.close();
            })
        .thenApply(
            found ->
                RedisLink.text(found.get(0)).equals(reply.epoch())
                    && Long.parseLong(RedisLink.text(found.get(1))) >= reply.beats());
  }
}
