package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.internal.redis.recovery.RollStatus.State;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.Detail;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The slots of one primary, through its restarts and failovers: outside a cluster, everything. It
 * keeps a connection to whichever server that is, and lets operations through to it.
 */
final class Shard {
  private static final Log LOG = LogFactory.getLog(RedisLockStore.class);
  private static final long RECONNECT_GAP = MILLISECONDS.toNanos(100);
  private static final long DIAL_PATIENCE = MILLISECONDS.toNanos(500);
  private static final long LAST_BEAT_TIME = MILLISECONDS.toNanos(200);

  /** The slot that has the shard's roll. */
  final int slot;

  final RollMembership membership;
  final Shards shards;

  /** Why the last question about who is the primary got no answer. */
  volatile @Nullable Throwable vouchFailure;

  private final StoreParts parts;
  private final CompletableFuture<Boolean> left = new CompletableFuture<>();
  private final AtomicBoolean available = new AtomicBoolean();
  private final AtomicBoolean recovering = new AtomicBoolean();

  /** Null until a heartbeat on the present connection has shown which epoch it is in. */
  volatile @Nullable PrimaryConnection ready;

  private volatile long readyUntil;
  private volatile @Nullable PrimaryConnection connection;
  private volatile @Nullable Heartbeat heartbeat;
  private volatile @Nullable StoreFault fault =
      new StoreFault(Kind.REFUSED, "the first connection to Redis is still being made", null);

  @GuardedBy("this")
  private Alarm nextDial = Alarm.NONE;

  @GuardedBy("this")
  private long connectedAt = Long.MIN_VALUE / 2;

  @GuardedBy("this")
  private boolean closed;

  /** Fell silent, but is kept until another works: Redis may be refusing new connections. */
  @GuardedBy("this")
  private @Nullable PrimaryConnection spare;

  Shard(StoreParts parts, Shards shards, int slot, RollMembership membership) {
    this.parts = parts;
    this.shards = shards;
    this.slot = slot;
    this.membership = membership;
    readyUntil = parts.now();
  }

  void submit(ScriptOperation operation) {
    PrimaryConnection open = ready;
    if (open != null
        && (operation.ask != null
            ? membership.admitsAcquisitions(parts.now())
            : membership.admitsOperations())) {
      open.submit(operation);
    } else {
      available.set(false);
      operation.completeExceptionally(refusal());
    }
  }

  private StoreFault refusal() {
    StoreFault last = fault;
    if (last == null) {
      return Refusals.of(membership, vouchFailure, parts.now());
    }
    return ready == null ? parts.asOutageIfLong(last, readyUntil) : last;
  }

  // The connection.

  /** Returns false if no connection is wanted. */
  synchronized boolean dialAfter(long nanos) {
    boolean wanted = connection == null && !closed;
    nextDial.cancel();
    nextDial = wanted ? parts.clock().after(nanos, this::dial) : Alarm.NONE;
    return wanted;
  }

  /**
   * Tries the last known address at once, so that absent informants delay nothing. Attempts overlap
   * and the first to succeed wins: a slow login gets its time, and a silent address delays no
   * other.
   */
  private void dial() {
    if (dialAfter(DIAL_PATIENCE)) {
      shards.topology.refresh();
      primary().ifPresent(this::connect);
    }
  }

  private Optional<Address> primary() {
    return shards.topology.map().primaryOf(slot);
  }

  private void connect(Address server) {
    parts.driver().connect(server).whenComplete((link, failure) -> dialled(server, link, failure));
  }

  private void dialled(Address server, @Nullable RedisLink link, @Nullable Throwable failure) {
    if (link == null && dialAfter(RECONNECT_GAP)) {
      failed(RedisErrors.ofConnect(requireNonNull(failure)));
    } else if (link != null && !adopt(server, link)) {
      link.close();
    }
  }

  /** Returns false unless a connection is wanted, and to this server. */
  private synchronized boolean adopt(Address server, RedisLink link) {
    if (connection != null || closed || !primary().equals(Optional.of(server))) {
      return false;
    }
    membership.reconnected(); // First, as another thread may beat as soon as it can.
    nextDial.cancel();
    connectedAt = parts.now();
    connection = new PrimaryConnection(parts, this, server, link);
    heartbeat = new Heartbeat(parts, this, connection);
    heartbeat.restUntil(connectedAt);
    return true;
  }

  private synchronized void useAgain(PrimaryConnection old) {
    if (old.equals(spare) && old.link.isOpen() && adopt(old.server, old.link)) {
      spare = null;
    }
  }

  @GuardedBy("this")
  private void closeSpare() {
    if (spare != null) {
      spare.link.close();
      spare = null;
    }
  }

  /** Leaves a server that is no longer named as the primary. */
  void follow(Address primary) {
    PrimaryConnection present = connection;
    if (present != null && !present.server.equals(primary)) {
      Throwable where = new Detail("to " + primary);
      present.end(new StoreFault(Kind.REFUSED, "the primary has moved", where));
    }
  }

  synchronized void ended(PrimaryConnection which, StoreFault cause) {
    if (cause.code() == Code.SILENCE && spare == null && !closed) {
      spare = which;
    } else {
      which.link.close();
    }
    if (which.equals(connection)) {
      requireNonNull(heartbeat).stop();
      connection = null;
      fault = cause;
      readyUntil = ready != null ? parts.now() : readyUntil;
      ready = null;
      available.set(false);
      dialAfter(Math.max(0, connectedAt + RECONNECT_GAP - parts.now()));
      PrimaryConnection old = spare;
      if (old != null) {
        old.monitor.answeredLate.thenRunAsync(() -> useAgain(old), old.link.thread());
      }
    }
  }

  /** A connection or a heartbeat has been refused. */
  void failed(StoreFault cause) {
    fault = cause;
    shards.firstContact.completeExceptionally(cause);
  }

  /** Redis has answered with an error, which may be news of the roll or of the slots. */
  void refused(StoreFault cause) {
    if (cause.code() == Code.RECOVERY) {
      available.set(false);
      beat();
    } else if (cause.code() == Code.REROUTED) {
      shards.topology.refresh();
    }
  }

  // The roll.

  void heard(PrimaryConnection on, @Nullable RollReply before, RollReply reply) {
    synchronized (this) {
      if (!on.equals(connection)) {
        return;
      }
      ready = on;
      closeSpare();
      fault = null;
    }
    if (before != null && before.open() && !reply.open()) {
      recovering.set(true);
      shards.recoveries.increment();
      shards.onRecovery.run();
      String why = " may have lost locks, and the nodes are putting them back";
      LOG.warn("Recovery has begun: Redis at " + on.server + why);
    } else if (reply.open() && recovering.getAndSet(false)) {
      LOG.info("Recovery has ended: Redis at " + on.server + " gives out locks again");
    }
    shards.firstContact.complete(true);
    if (membership.hasLeft()) {
      left.complete(true);
    }
    announceIfAvailable();
  }

  void announceIfAvailable() {
    boolean now = ready != null && membership.admitsAcquisitions(parts.now());
    if (!available.getAndSet(now) && now) {
      parts.listener().get().available();
    }
  }

  /** Completes with whether a heartbeat that was sent after this call has been answered. */
  CompletableFuture<Boolean> beat() {
    Heartbeat present = heartbeat;
    return present == null ? completedFuture(false) : present.beat();
  }

  /** Begins a recovery, in which every node looks at the cluster's slots again. */
  void beginRecovery() {
    membership.doubt();
    beat();
  }

  RollStatus status() {
    RollReply roll = membership.roll();
    boolean open = ready != null && fault == null && membership.admitsAcquisitions(parts.now());
    StoreFault refusal = refusal();
    State closedAs = refusal.code() == Code.RECOVERY ? State.RECOVERING : State.UNAVAILABLE;
    return new RollStatus(
        primary().map(Address::toString).orElse("unknown"),
        open ? State.OPEN : closedAs,
        open ? "" : refusal.describe(),
        membership.epoch(),
        membership.nodes(),
        membership.awaited().stream().map(RollReply.Entry::name).toList(),
        roll == null ? "unknown" : roll.eviction());
  }

  /** Completes once no recovery here will wait for this node. */
  CompletableFuture<?> signOff() {
    membership.leave();
    beat();
    boolean nobodyToTell = ready == null && membership.nodes().size() <= 1;
    return nobodyToTell ? completedFuture(true) : left;
  }

  /** Ends the epoch of a roll that has moved, so that idle nodes look at the slots too. */
  void retire() {
    membership.doubt();
    Optional.ofNullable(heartbeat).ifPresent(Heartbeat::stopAfterOneMore);
    StoreFault moved = new StoreFault(Kind.REFUSED, "the cluster's slots have moved", null);
    parts.clock().after(LAST_BEAT_TIME, () -> close(moved));
  }

  void close(StoreFault cause) {
    synchronized (this) {
      closed = true;
      closeSpare();
      nextDial.cancel();
    }
    Optional.ofNullable(connection).ifPresent(last -> last.end(cause));
    fault = cause;
  }
}
