package dev.distlock.internal.redis;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The slots of one primary, through its restarts and failovers: outside a cluster, everything. It
 * keeps a connection to whichever server that is, and lets operations through to it.
 */
final class Shard {
  private static final System.Logger LOG = System.getLogger(RedisLockStore.class.getName());
  private static final long RECONNECT_GAP = MILLISECONDS.toNanos(100);
  private static final int AWAITED_SHOWN = 5;

  /** The slot that has the shard's roll. */
  final int slot;

  final RollMembership membership;
  private final StoreParts parts;
  private final Shards shards;
  private final AtomicBoolean available = new AtomicBoolean();

  /** Null until a heartbeat on the present connection has shown which epoch it is in. */
  private volatile @Nullable PrimaryConnection ready;

  private volatile long readyUntil;
  private volatile @Nullable Heartbeat heartbeat;
  private volatile @Nullable StoreFault fault =
      new StoreFault(
          Kind.REFUSED,
          "no connection to Redis has been made yet. Check spring.data.redis.*, or your @LockConnectionFactory",
          null);

  // Guarded by this.
  private @Nullable Dialler dialler;
  private @Nullable PrimaryConnection connection;
  private long connectedAt = Long.MIN_VALUE / 2;
  private boolean recovering;
  private boolean closed;

  Shard(StoreParts parts, Shards shards, int slot, RollMembership membership) {
    this.parts = parts;
    this.shards = shards;
    this.slot = slot;
    this.membership = membership;
    readyUntil = parts.clock().now();
  }

  void submit(ScriptOperation operation) {
    PrimaryConnection open = ready;
    if (open != null
        && (!operation.verb.acquires() || membership.admitsAcquisitions(parts.clock().now()))) {
      open.submit(operation);
    } else {
      available.set(false);
      operation.completeExceptionally(refusal());
    }
  }

  private StoreFault refusal() {
    StoreFault last = fault;
    if (last == null) {
      return new StoreFault(Kind.REFUSED, whyClosed(), null);
    }
    return ready == null ? parts.asOutageIfLong(last, readyUntil) : last;
  }

  private String whyClosed() {
    RollReply roll = membership.roll();
    if (roll != null && !roll.open()) {
      List<String> awaited = roll.awaited();
      int others = awaited.size() - AWAITED_SHOWN;
      return "Redis may have lost locks, and gives out no new ones until every node has put its own back"
          + (awaited.isEmpty()
              ? ""
              : ". Waiting for "
                  + String.join(
                      ", ", awaited.stream().limit(AWAITED_SHOWN).map(Text::quote).toList())
                  + (others > 0 ? " and " + others + " more" : "")
                  + ", for at most about distributed-lock.session-time");
    }
    return membership.isVouched(parts.clock().now())
        ? "this node has only just joined, and the other nodes and the replicas must learn of it"
        : "neither its replicas nor a majority of those who name it confirm that this Redis is still the primary";
  }

  // The connection.

  synchronized void dial() {
    if (!closed) {
      dialler = new Dialler(parts, shards.topology, slot, this::connected, this::failed);
      dialler.attemptAfter(Math.max(0, connectedAt + RECONNECT_GAP - parts.clock().now()));
    }
  }

  private void connected(Address server, RedisLink link) {
    Heartbeat first;
    synchronized (this) {
      if (closed) {
        link.close();
        return;
      }
      connectedAt = parts.clock().now();
      connection = new PrimaryConnection(parts, this, server, link);
      heartbeat = first = new Heartbeat(parts, this, connection, shards.topology);
    }
    membership.reconnected();
    first.beat();
  }

  /** Leaves a server that is no longer named as the primary. */
  void follow(Address primary) {
    PrimaryConnection present;
    synchronized (this) {
      present = connection;
    }
    if (present != null && !present.server.equals(primary)) {
      present.end(new StoreFault(Kind.REFUSED, "the primary has moved to " + primary, null));
    }
  }

  synchronized void ended(PrimaryConnection which, StoreFault cause) {
    if (which.equals(connection)) {
      requireNonNull(heartbeat).stop();
      connection = null;
      fault = cause;
      readyUntil = ready != null ? parts.clock().now() : readyUntil;
      ready = null;
      available.set(false);
      dial();
    }
  }

  /** A connection or a heartbeat has been refused. */
  void failed(StoreFault cause) {
    fault = cause;
    shards.firstContact.completeExceptionally(cause);
  }

  /** Redis has answered with an error, which may be news of the roll or of the slots. */
  void refused(StoreFault cause) {
    if (RedisErrors.is(cause, "FORGOT")) {
      available.set(false);
      requireNonNull(heartbeat).beat();
    } else if (RedisErrors.isRerouted(cause)) {
      shards.topology.refresh();
    }
  }

  // The roll.

  void heard(PrimaryConnection on, @Nullable RollReply before, RollReply reply) {
    boolean begins;
    boolean ends;
    synchronized (this) {
      if (!on.equals(connection)) {
        return;
      }
      ready = on;
      fault = null;
      begins = before != null && before.open() && !reply.open();
      ends = recovering && reply.open();
      recovering = (recovering || begins) && !ends;
    }
    if (begins) {
      shards.recoveryBegan();
      LOG.log(
          WARNING,
          "Recovery has begun: Redis at "
              + on.server
              + " may have lost locks, and the nodes are putting them back");
    } else if (ends) {
      LOG.log(INFO, "Recovery has ended: Redis at " + on.server + " gives out locks again");
    }
    shards.firstContact.complete(true);
    announceIfAvailable();
  }

  void announceIfAvailable() {
    boolean now = ready != null && membership.admitsAcquisitions(parts.clock().now());
    if (!available.getAndSet(now) && now) {
      parts.leases().listener().available();
    }
  }

  /** Also covers holds whose slot has left this shard since, lest they return and be void. */
  CompletableFuture<Boolean> putBack(RollReply roll) {
    return parts
        .leases()
        .putBack(
            record ->
                equals(shards.of(record.slot))
                    ? !record.epoch().equals(roll.epoch())
                    : roll.voids(record.epoch()),
            shards::submit);
  }

  /** Begins a recovery, in which every node looks at the cluster's slots again. */
  void alertOtherNodes() {
    membership.doubt();
    Optional.ofNullable(heartbeat).ifPresent(Heartbeat::beat);
  }

  RollStatus status() {
    RollReply roll = membership.roll();
    long now = parts.clock().now();
    RollStatus.State state;
    if (ready == null || fault != null || roll == null) {
      state = RollStatus.State.UNAVAILABLE;
    } else if (membership.admitsAcquisitions(now)) {
      state = RollStatus.State.OPEN;
    } else {
      state =
          !roll.open() || membership.isVouched(now)
              ? RollStatus.State.RECOVERING
              : RollStatus.State.UNAVAILABLE;
    }
    return new RollStatus(
        shards.topology.map().primaryOf(slot).map(Address::toString).orElse("unknown"),
        state,
        state == RollStatus.State.OPEN ? "" : String.valueOf(refusal().getMessage()),
        roll == null ? "" : roll.epoch(),
        membership.nodes(),
        roll == null ? List.of() : roll.awaited(),
        roll == null ? "unknown" : roll.eviction());
  }

  /** Sends a last heartbeat, "leave" or "beat". The future completes once it is answered. */
  CompletableFuture<?> stopWith(String verb) {
    Heartbeat last = heartbeat;
    return ready == null || last == null ? completedFuture(true) : last.stopWith(verb);
  }

  void close(StoreFault cause) {
    PrimaryConnection last;
    synchronized (this) {
      closed = true;
      last = connection;
      Optional.ofNullable(dialler).ifPresent(Dialler::stop);
    }
    if (last != null) {
      last.end(cause);
    }
    fault = cause;
  }
}
