package dev.distlock.internal.redis;

import static dev.distlock.internal.redis.recovery.Timing.AWAY;
import static dev.distlock.internal.redis.recovery.Timing.BEAT_GAP;
import static dev.distlock.internal.redis.recovery.Timing.HURRIED_GAP;
import static dev.distlock.internal.redis.recovery.Timing.PATIENT_GAP;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Keeps this node on the roll over one connection: it beats, and answers each new epoch. */
final class Heartbeat {
  private final StoreParts parts;
  private final Shard shard;
  private final RollMembership membership;
  private final PrimaryConnection connection;
  private final VouchSearch vouches;
  private final AtomicBoolean settling = new AtomicBoolean();

  /** Completes when the next heartbeat is wanted, which may be before this one is answered. */
  @GuardedBy("this")
  private CompletableFuture<Boolean> due = new CompletableFuture<>();

  // Whether the latest heartbeat was answered, and whether the next one was.
  @GuardedBy("this")
  private CompletableFuture<Boolean> present = completedFuture(false);

  @GuardedBy("this")
  private CompletableFuture<Boolean> next = new CompletableFuture<>();

  @GuardedBy("this")
  private boolean stopped;

  Heartbeat(StoreParts parts, Shard shard, PrimaryConnection connection) {
    this.parts = parts;
    this.shard = shard;
    this.membership = shard.membership;
    this.connection = connection;
    vouches = new VouchSearch(parts, shard, connection);
  }

  /**
   * Beats now, or as soon as the heartbeat under way is answered. Completes with whether that new
   * heartbeat was answered.
   */
  synchronized CompletableFuture<Boolean> beat() {
    due.complete(true);
    return next;
  }

  /** Starts the first heartbeat, or the one after that which has just ended. */
  synchronized void restUntil(long instant) {
    if (!stopped) {
      CompletableFuture<Boolean> rest = due;
      rest.thenRun(parts.clock().at(instant, () -> rest.complete(true))::cancel);
      rest.thenRunAsync(this::send, connection.link.thread());
    }
  }

  /** Makes the request on the link's thread, or it could grow old while a blocking link is busy. */
  private void send() {
    long sentAt = parts.now();
    CompletableFuture<Boolean> answered;
    List<String> request;
    synchronized (this) {
      if (stopped) {
        return;
      }
      due = new CompletableFuture<>();
      answered = present = next;
      next = new CompletableFuture<>();
      request = membership.request(sentAt);
    }
    completedFuture(request)
        .thenCompose(this::callRoll)
        .thenApply(reply -> sentAt + heard(RollReply.of(reply), sentAt, answered))
        .exceptionally(failure -> parts.now() + failed(failure))
        .whenComplete(
            (instant, bug) -> {
              restUntil(bug == null ? instant : sentAt + BEAT_GAP);
              answered.complete(false);
            });
  }

  /** Goes ahead of the queued operations. If the connection ends, it may never finish. */
  private CompletableFuture<List<Object>> callRoll(List<String> request) {
    List<byte[]> keys = parts.layout().rollKeys(shard.slot);
    return connection.eval(LuaScript.ROLL, keys, LuaScript.encode(request));
  }

  /** Sends a last heartbeat, whose reply is not read. */
  void stopAfterOneMore() {
    stop();
    connection.link.submit(() -> callRoll(membership.request(parts.now())));
  }

  /** Callers hold monitors, so those who await a heartbeat are told on the timer. */
  synchronized void stop() {
    stopped = true;
    due.complete(false);
    var unanswered = List.of(present, next);
    parts.clock().after(0, () -> unanswered.forEach(answered -> answered.complete(false)));
  }

  /** Returns the gap to the next attempt. */
  private long failed(Throwable failure) {
    if (RedisErrors.isMissingScript(failure)) {
      return 0;
    }
    StoreFault fault = RedisErrors.ofCall(failure);
    if (fault.kind() != Kind.IN_DOUBT) {
      shard.failed(fault); // Otherwise the connection ends, and gives its own reason.
    }
    connection.react(fault);
    return fault.kind() == Kind.PERMANENT ? BEAT_GAP : PATIENT_GAP;
  }

  /** Returns the gap to the next heartbeat. */
  private long heard(RollReply reply, long sentAt, CompletableFuture<Boolean> answered) {
    RollReply before;
    synchronized (this) {
      if (stopped) {
        return 0; // A late reply must not overrule those on the next connection.
      }
      before = membership.roll();
      membership.heard(reply, sentAt, parts.now());
    }
    vouches.findFor(reply, sentAt);
    shard.heard(connection, before, reply);
    // Slots may leave a closed shard, and an indirect driver follows any slot without telling us.
    if (parts.layout().isSharded() && (!reply.open() || !parts.driver().isDirect())) {
      shard.shards.topology.refresh();
    }
    answered.complete(true);
    if (!membership.isSettled()) {
      settle(reply.epoch());
    }
    boolean listChanged = !reply.list().nodes().isEmpty();
    if (listChanged || membership.isDoubting()) {
      return 0; // A node that joins or leaves is waiting to be known, or our own callers are.
    } else if (reply.open() && membership.isEnrolled() && membership.isSettled()) {
      return membership.admitsAcquisitions(parts.now()) ? BEAT_GAP : PATIENT_GAP;
    }
    // A large fleet in a hurry would keep Redis busy.
    long hurried = Math.max(HURRIED_GAP, MILLISECONDS.toNanos(membership.nodes().size()));
    boolean stalled = !reply.open() && MILLISECONDS.toNanos(reply.ageMillis()) > AWAY;
    return stalled ? Math.max(hurried, PATIENT_GAP) : hurried;
  }

  /** Puts this node's locks back, and then answers the roll. */
  private void settle(String epoch) {
    if (settling.compareAndSet(false, true)) {
      CompletableFuture<Boolean> putBack = shard.shards.putBack();
      putBack.whenComplete(
          (complete, failure) -> {
            settling.set(false);
            if (failure == null && complete) {
              membership.settled(epoch);
              beat();
            }
          });
    }
  }
}
