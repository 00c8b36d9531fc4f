package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.redis.RedisLockStore.Settings;
import dev.distlock.internal.store.Clock;
import java.util.OptionalInt;

/** How many replicas of one primary must acknowledge a lock. Outlives a connection. */
final class ReplicaPolicy {

  static final String UNSUPPORTED =
      "distributed-lock.replica-acks asks for replicas to acknowledge each lock, but this"
          + " RedisConnectionFactory cannot run WAIT on the connection that took it. Use Lettuce"
          + " (without a static replica list) or Jedis outside Cluster; or set"
          + " distributed-lock.replica-acks=0 and accept that a failover can admit two holders";

  /**
   * A replica that has just left may have been promoted, while its old primary still takes writes.
   * This is the time for the news to reach us.
   */
  private static final long GRACE = SECONDS.toNanos(4);

  private final OptionalInt setting;
  private final Clock clock;
  private volatile boolean replicated;
  private volatile boolean lapsed;
  private volatile long coversReleasesUntil;
  private long seenAt;
  private String history = "";

  ReplicaPolicy(Settings settings, Clock clock) {
    this.setting = settings.replicaAcks();
    this.clock = clock;
  }

  boolean isOff() {
    return setting.orElse(1) == 0;
  }

  int requiredAcks() {
    return setting.orElse(replicated ? 1 : 0);
  }

  void acknowledged() {
    coversReleasesUntil = clock.now() + GRACE;
  }

  /**
   * Returns whether a release, too, must be acknowledged or else repeated. A replica that is
   * promoted between a lock and its release would keep the key for a whole lease.
   */
  boolean coversReleases() {
    return clock.now() < coversReleasesUntil;
  }

  /**
   * The primary has had a replica, at a time it does not tell. A node that connects for the first
   * time may have come in the middle of a failover, so it takes the replica to have left just now.
   */
  synchronized void hadReplica(String replicationId) {
    if (history.isEmpty()) {
      found(true, replicationId);
    }
  }

  /** Takes a probe's finding. A new replication id means a new primary, which owes no grace. */
  synchronized void found(boolean hasReplica, String replicationId) {
    if (hasReplica) {
      seenAt = clock.now();
      replicated = setting.isEmpty();
    }
    lapsed =
        replicated
            && !hasReplica
            && (!replicationId.equals(history) || clock.now() - seenAt >= GRACE);
    history = replicationId;
  }

  /**
   * Returns whether the last replica is gone for good. Only a new connection may act on that: an
   * old one may lead to a primary that has been replaced, and does not know it yet.
   */
  boolean hasLapsed() {
    return lapsed;
  }

  /** Follows the first probe of a new connection. */
  synchronized void reconnected() {
    replicated &= !lapsed;
    lapsed = false;
  }
}
