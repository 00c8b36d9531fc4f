package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.redis.RedisLockStore.Settings;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.store.Clock;
import java.util.OptionalInt;

/**
 * How many replicas of one primary must acknowledge a lock. Outlives a connection.
 *
 * <p>A primary without a replica may be one that has been replaced and does not know it yet: its
 * replica left to be promoted. So {@code auto} goes on asking for an acknowledgement through a
 * grace, and stops only on a connection opened after that, which is sent to the present primary.
 *
 * <p>Then a replica is <em>expected</em> back, and can be promoted again between two probes. So a
 * probe takes the place of the acknowledgement, to show that none had come when a lock was written.
 */
final class ReplicaPolicy {

  static final String UNSUPPORTED =
      "distributed-lock.replica-acks asks for replicas to acknowledge each lock, but this"
          + " RedisConnectionFactory cannot run WAIT on the connection that took it. Use Lettuce"
          + " (without a static replica list) or Jedis outside Cluster; or set"
          + " distributed-lock.replica-acks=0 and accept that a failover can admit two holders";

  /** The time for the news of a promotion to reach whoever names the primary to us. */
  private static final long GRACE = SECONDS.toNanos(4);

  private final OptionalInt setting;
  private final boolean mayBeReplacedUnawares;
  private final Clock clock;
  private volatile boolean replicated;
  private volatile boolean replicaExpected;
  private volatile long coversReleasesUntil;

  // Guarded by this.
  private Replication last = Replication.blind(false);
  private boolean sawPassingReplica;
  private long graceEndsAt;

  ReplicaPolicy(Settings settings, RedisDriver driver, Clock clock) {
    this.setting = settings.replicaAcks();
    // A cluster tells its old primary at once. Sentinel takes some ten seconds to.
    this.mayBeReplacedUnawares = driver.canAwaitReplicas() && !driver.isCluster();
    this.clock = clock;
  }

  boolean isOff() {
    return setting.orElse(1) == 0;
  }

  int requiredAcks() {
    return setting.orElse(replicated ? 1 : 0);
  }

  /** Returns whether a write counts only after an acknowledgement, or a probe in its place. */
  boolean needsConfirmation() {
    return requiredAcks() > 0 || replicaExpected;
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

  /** Takes the first probe of a connection that was begun at the given instant. */
  synchronized void connected(Replication found, long begunAt) {
    if (found.online() || mayHaveJustLostReplica(found)) {
      startGrace();
    } else if (replicated && (begunAt >= graceEndsAt || !found.id().equals(last.id()))) {
      replicaExpected = mayBeReplacedUnawares;
      replicated = false;
    }
    remember(found);
  }

  /** Takes each later probe. */
  synchronized void probed(Replication found) {
    if (found.online() || last.online() || (replicaExpected && cameAndWent(found))) {
      startGrace();
    }
    remember(found);
  }

  synchronized boolean isReplicaOnline() {
    return last.online();
  }

  /** Returns whether the grace is over, so that it is time for a new connection. */
  synchronized boolean hasLapsed() {
    return replicated && !last.online() && clock.now() >= graceEndsAt;
  }

  /** Redis does not tell when a replica left, so one that left unseen counts as leaving now. */
  private boolean mayHaveJustLostReplica(Replication found) {
    if (found.id().equals(last.id())) {
      return last.online() || (mayBeReplacedUnawares && cameAndWent(found));
    }
    return mayBeReplacedUnawares
        && (found.succeeds(last) ? found.departures() > 0 : needsConfirmation() || found.backlog());
  }

  /** Only once: a replica that keeps failing to join, or a backup tool, looks the same. */
  private boolean cameAndWent(Replication found) {
    boolean first = !sawPassingReplica && found.departures() != last.departures();
    sawPassingReplica |= first;
    return first;
  }

  private void startGrace() {
    replicated = setting.isEmpty();
    graceEndsAt = clock.now() + GRACE;
  }

  private void remember(Replication found) {
    replicaExpected &= found.backlog();
    sawPassingReplica &= !found.online() && found.id().equals(last.id());
    last = found;
  }
}
