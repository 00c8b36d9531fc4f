package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.ConnectionState.Connected;
import dev.distlock.internal.redis.ConnectionState.Down;
import dev.distlock.internal.redis.ConnectionState.Ready;
import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.internal.redis.recovery.RollStatus.State;
import dev.distlock.internal.store.Detail;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The slots of one primary, through its restarts and failovers: outside a cluster, everything. It
 * keeps a connection to whichever server that is, and lets operations through to it.
 */
final class Shard
    implements Dialler.Listener,
        PrimaryConnection.Listener,
        Heartbeat.Listener,
        PrimaryCheck.Listener {
  private static final long LAST_BEAT_TIME = MILLISECONDS.toNanos(200);

  private final StoreParts parts;
  private final int rollSlot;
  private final RollMembership membership;
  private final Topology topology;
  private final HoldRestorer restorer;
  private final ShardEvents events;
  private final Dialler dialler;
  private final RecoveryLog log;
  private final CompletableFuture<Boolean> leftRoll = new CompletableFuture<>();

  /** What was last announced, so that each change is announced once. */
  private final AtomicBoolean available = new AtomicBoolean();

  /** Changed under the monitor. Operations read it without. */
  private volatile ConnectionState state;

  /** That of the latest connection, which may have ended. Changed under the monitor. */
  private volatile @Nullable Heartbeat heartbeat;

  /** Why the last question about who is the primary got no answer, if it got none. */
  private volatile @Nullable Throwable primaryCheckFailure;

  /** A connection that fell silent, kept until another works: Redis may be refusing new ones. */
  @GuardedBy("this")
  private @Nullable PrimaryConnection spare;

  @GuardedBy("this")
  private boolean closed;

  Shard(
      StoreParts parts,
      int rollSlot,
      RollMembership membership,
      Topology topology,
      HoldRestorer restorer,
      ShardEvents events) {
    this.parts = parts;
    this.rollSlot = rollSlot;
    this.membership = membership;
    this.topology = topology;
    this.restorer = restorer;
    this.events = events;
    dialler = new Dialler(parts, topology, rollSlot, this);
    log = new RecoveryLog(membership);
    String why = "the first connection to Redis is still being made";
    state = new Down(new StoreFault(Kind.REFUSED, why, null), parts.now());
  }

  RollMembership membership() {
    return membership;
  }

  int rollSlot() {
    return rollSlot;
  }

  // Operations.

  void submit(ScriptOperation operation) {
    if (state instanceof Ready ready && admits(operation.verb())) {
      ready.connection().submit(operation);
    } else {
      available.set(false);
      operation.fail(refusal());
    }
  }

  private boolean admits(Verb verb) {
    return verb.acquires()
        ? membership.admitsAcquisitions(parts.now())
        : membership.admitsOperations();
  }

  private StoreFault refusal() {
    ConnectionState present = state;
    if (present instanceof Ready ready) {
      StoreFault refusal = ready.refusal();
      return refusal != null ? refusal : Refusals.of(membership, primaryCheckFailure, parts.now());
    }
    Down down = present.outage().orElseThrow();
    return parts.settings().asOutageIfLong(down.cause(), parts.now() - down.since());
  }

  /** Wakes the asks that were refused, if they can now succeed. */
  void announceIfAvailable() {
    boolean now = state instanceof Ready && membership.admitsAcquisitions(parts.now());
    if (!available.getAndSet(now) && now) {
      events.available();
    }
  }

  // The connection.

  synchronized void connect() {
    if (!closed) {
      dialler.start();
    }
  }

  /** Returns the link to the primary, once a heartbeat on it has been answered. */
  Optional<RedisLink> readyLink() {
    return state instanceof Ready ready ? Optional.of(ready.connection().link()) : Optional.empty();
  }

  @Override
  public synchronized boolean adopt(Address server, RedisLink link) {
    if (!(state instanceof Down down)
        || closed
        || !topology.primaryOf(rollSlot).equals(Optional.of(server))) {
      return false;
    }
    membership.reconnected(); // First, as another thread may beat as soon as it can.
    dialler.stop();
    var connection = new PrimaryConnection(parts, server, link, rollSlot, membership, this);
    state = new Connected(connection, down);
    var check = new PrimaryCheck(parts, connection, membership, topology, this);
    var started = new Heartbeat(parts, connection, membership, check, topology, restorer, this);
    heartbeat = started;
    started.start();
    return true;
  }

  @Override
  public void dialFailed(StoreFault cause) {
    failed(cause);
  }

  private void failed(StoreFault cause) {
    synchronized (this) {
      state = state.failed(cause);
    }
    events.rollUnreachable(cause);
  }

  @Override
  public void refused(StoreFault cause) {
    if (cause.code() == Code.RECOVERY) {
      available.set(false);
      beat();
    } else if (cause.code() == Code.REROUTED) {
      topology.refresh();
    }
  }

  /** Leaves a server that is no longer named as the primary. */
  void follow(Address primary) {
    state
        .anyConnection()
        .filter(present -> !present.server().equals(primary))
        .ifPresent(
            replaced ->
                replaced.end(
                    new StoreFault(
                        Kind.REFUSED, "the primary has moved", new Detail("to " + primary))));
  }

  @Override
  public synchronized void ended(PrimaryConnection which, StoreFault cause) {
    if (cause.code() == Code.SILENCE && spare == null && !closed) {
      spare = which;
    } else {
      which.link().close();
    }
    if (state.uses(which)) {
      requireNonNull(heartbeat).stop();
      state = state.ended(cause, parts.now());
      available.set(false);
      connect();
      PrimaryConnection old = spare;
      if (old != null) {
        old.ifAnsweredLate(
            () -> parts.guard().run("using a connection again", () -> useAgain(old)));
      }
    }
  }

  private synchronized void useAgain(PrimaryConnection old) {
    if (old.equals(spare) && old.link().isOpen() && adopt(old.server(), old.link())) {
      spare = null;
    }
  }

  @GuardedBy("this")
  private void closeSpare() {
    if (spare != null) {
      spare.link().close();
      spare = null;
    }
  }

  // The roll.

  @Override
  public void heartbeatAnswered(PrimaryConnection on, @Nullable RollReply before, RollReply reply) {
    synchronized (this) {
      if (!state.uses(on)) {
        return;
      }
      state = new Ready(on, null);
      closeSpare();
    }
    if (before != null && before.open() && !reply.open()) {
      events.recoveryBegan();
      log.began(parts.nameOf(on.server()), parts.now());
    }
    log.heard(parts.nameOf(on.server()), reply, parts.now());
    events.rollReached();
    // A recovery that awaits a dead node keeps the news from the others, and must not hold us up.
    if (membership.hasLeft() || membership.timeSinceSignOff(parts.now()) > timeoutNanos()) {
      leftRoll.complete(true);
    }
    announceIfAvailable();
  }

  @Override
  public void heartbeatRefused(StoreFault cause) {
    failed(cause);
  }

  @Override
  public void primaryCheckEnded(@Nullable Throwable failure) {
    primaryCheckFailure = failure;
  }

  @Override
  public void primaryConfirmed() {
    announceIfAvailable();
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

  /** Returns whether the last heartbeat was answered, and new locks are let through. */
  private boolean admitsLocks() {
    return state instanceof Ready ready
        && ready.refusal() == null
        && membership.admitsAcquisitions(parts.now());
  }

  private Optional<String> shortage() {
    return Optional.ofNullable(membership.roll())
        .flatMap(roll -> Shortage.in(roll, parts.settings()));
  }

  /** Returns whether a call would get a free key, as far as the heartbeats show. */
  boolean isOpen() {
    return admitsLocks() && shortage().isEmpty();
  }

  RollStatus status() {
    if (admitsLocks()) {
      return shortage()
          .map(lack -> status(State.UNAVAILABLE, lack))
          .orElseGet(() -> status(State.OPEN, ""));
    }
    StoreFault refusal = refusal();
    return status(refusal.isPause() ? State.RECOVERING : State.UNAVAILABLE, refusal.describe());
  }

  private RollStatus status(State shown, String detail) {
    RollReply roll = membership.roll();
    return new RollStatus(
        topology.primaryOf(rollSlot).map(parts::nameOf).orElse("unknown"),
        shown,
        detail,
        membership.epoch(),
        membership.nodes(),
        membership.awaited().stream().map(RollReply.Entry::name).toList(),
        roll == null ? "unknown" : roll.eviction());
  }

  // The end.

  /** Completes once no recovery here will wait for this node, or the time for that is over. */
  CompletableFuture<?> signOff() {
    membership.leave();
    beat();
    long patience = signOffPatience();
    if (patience <= 0) {
      return completedFuture(true);
    }
    CompletableFuture<Boolean> over = parts.clock().timeout(patience);
    leftRoll.thenRun(() -> over.complete(true));
    return over;
  }

  /** Nodes that remember this one would wait out its session, so it outwaits a restart of Redis. */
  private long signOffPatience() {
    Optional<Down> outage = state.outage();
    long longest = parts.settings().longestSignOff().toNanos();
    if (!membership.remembersOthers()) {
      return outage.isPresent() ? 0 : timeoutNanos();
    } else if (outage.isEmpty() || membership.remembersOtherProcesses()) {
      return longest;
    }
    // A JVM closes its contexts in turn, and a test run's Redis has often gone by then. Counted
    // from each one's own shutdown, their waits would add up.
    return outage.get().since() + longest - parts.now();
  }

  private long timeoutNanos() {
    return parts.settings().timeout().toNanos();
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
      dialler.stop();
    }
    // Outside the monitor, as it fails operations, which calls the engine.
    state.anyConnection().ifPresent(last -> last.end(cause));
    synchronized (this) {
      state = state.failed(cause);
    }
  }
}
