package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The life of one connection to one primary.
 *
 * <p>Operations queue here, and the link's thread sends whatever has gathered by the time it runs.
 * So on a quiet link an operation goes at once, and batches grow with the load.
 *
 * <p>A connection that breaks or falls silent ends for good, and fails all it has. Nothing is sent
 * twice or buffered through an outage: trying again is the engine's decision.
 */
final class PrimaryConnection {

  private static final int FREE_ROUNDS = 2;
  private static final int MAX_ROUNDS = 16;

  /** Routine operations go in few, large rounds, which leaves the others to callers who wait. */
  private static final int MAX_ROUTINE_ROUNDS = 4;

  private static final int ROUTINE_PER_ROUND = 2048;

  private static final long ROUND_GAP = MICROSECONDS.toNanos(80);
  private static final long NEAR = MICROSECONDS.toNanos(300);
  private static final int CHECKS_PER_ATTEMPT = 4;

  final Address server;
  private final StoreParts parts;
  private final Clock clock;
  private final Shard shard;
  private final RedisLink link;
  private final int maxRounds;

  /** A lease or a commit depends on these, so they wait behind no crowd of asks. */
  private final Queue<ScriptOperation> urgentRenewals = new ConcurrentLinkedQueue<>();

  private final Queue<ScriptOperation> queued = new ConcurrentLinkedQueue<>();
  private final Queue<ScriptOperation> routine = new ConcurrentLinkedQueue<>();
  private final AtomicInteger routineRounds = new AtomicInteger();
  private final Queue<ScriptRound> inFlight = new ConcurrentLinkedQueue<>();
  private final AtomicInteger rounds = new AtomicInteger();
  private final AtomicInteger unanswered = new AtomicInteger();
  private final AtomicBoolean flushDue = new AtomicBoolean();
  private final AtomicReference<@Nullable StoreFault> ending = new AtomicReference<>();
  private volatile long sentAt;
  private volatile boolean heard;
  private volatile boolean prompt;
  private volatile boolean near;
  private volatile Alarm nextCheck = Alarm.NONE;

  // Used on the link's thread only.
  private final Set<String> loadedScripts = new HashSet<>();

  PrimaryConnection(StoreParts parts, Shard shard, Address server, RedisLink link) {
    this.parts = parts;
    this.clock = parts.clock();
    this.shard = shard;
    this.server = server;
    this.link = link;
    // Each round may wait for replicas, and a heartbeat must not queue behind many that do.
    maxRounds = parts.settings().replicaAcks() > 0 ? FREE_ROUNDS : MAX_ROUNDS;
    checkLater(0);
  }

  void submit(ScriptOperation operation) {
    if (operation.routine) {
      routine.add(operation);
    } else {
      (operation.verb == Verb.RENEW ? urgentRenewals : queued).add(operation);
    }
    flushSoon();
  }

  /** Runs {@code roll.lua} ahead of what is queued. If the connection ends, it may never finish. */
  CompletableFuture<TimedReply> callRoll(List<byte[]> keys, List<byte[]> args) {
    return completedFuture(true)
        .thenComposeAsync(
            onLink -> {
              long now = clock.now(); // Not earlier: a blocking link may have been busy for long.
              return eval(LuaScript.ROLL, keys, args)
                  .thenApply(reply -> new TimedReply(now, reply));
            },
            link);
  }

  record TimedReply(long sentAt, List<Object> values) {}

  /** Sends a script by source the first time. A retry in here would overtake later commands. */
  CompletableFuture<List<Object>> eval(LuaScript script, List<byte[]> keys, List<byte[]> args) {
    unanswered.incrementAndGet();
    long began = clock.now();
    return script
        .run(link, !loadedScripts.add(script.sha()), keys, args)
        .whenComplete(
            (reply, failure) -> {
              unanswered.decrementAndGet();
              heard = true;
              long took = clock.now() - began;
              prompt = took < parts.settings().attemptTimeout().toNanos() / 2;
              near = near || took < NEAR;
              if (failure != null) {
                loadedScripts.remove(script.sha());
              }
            });
  }

  /** Returns when an operation was last sent. */
  long lastUsedAt() {
    return sentAt;
  }

  private void flushSoon() {
    StoreFault ended = ending.get();
    if (ended != null) {
      for (Queue<ScriptOperation> queue : List.of(urgentRenewals, queued, routine)) {
        for (ScriptOperation operation; (operation = queue.poll()) != null; ) {
          operation.completeExceptionally(ended);
        }
      }
    } else if (canSend() && flushDue.compareAndSet(false, true)) {
      link.execute(this::flush);
    }
  }

  /**
   * Near Redis, rounds beyond the first keep a gap, which makes batches large. What is held back
   * goes with the next operation or reply. Far from Redis, that could cost a whole round trip.
   */
  private boolean canSend() {
    int out = rounds.get();
    return (!queued.isEmpty() || !urgentRenewals.isEmpty() || canSendRoutine())
        && (out < FREE_ROUNDS || (out < maxRounds && (!near || clock.now() - sentAt >= ROUND_GAP)));
  }

  private boolean canSendRoutine() {
    return !routine.isEmpty() && routineRounds.get() < MAX_ROUTINE_ROUNDS;
  }

  /**
   * Sends between the answers of a round. Otherwise the callers that one reply wakes would all send
   * together again, and each would wait for the others at every step of the way.
   */
  void sendInPassing() {
    if (link.canSendInPassing() && canSend()) {
      sendRound();
    }
  }

  private void flush() {
    if (canSend()) {
      sendRound();
    }
    flushDue.set(false);
    flushSoon();
  }

  private void sendRound() {
    if (endIfClosed()) {
      return; // So what is queued is known not to have run, which matters to a release.
    }
    List<ScriptOperation> operations = new ArrayList<>();
    take(urgentRenewals, ScriptRound.MAX_BATCH, operations);
    take(queued, ScriptRound.MAX_BATCH, operations);
    int withRoutine = canSendRoutine() ? 1 : 0;
    take(routine, withRoutine * ROUTINE_PER_ROUND, operations);
    routineRounds.addAndGet(withRoutine);
    ScriptRound round = new ScriptRound(parts, this, shard.membership, operations);
    sentAt = clock.now();
    rounds.incrementAndGet();
    inFlight.add(round);
    round
        .send(link, shard.slot)
        .thenRun(
            () -> {
              inFlight.remove(round); // Its answers stand, even if the connection now ends.
              round.finish();
              rounds.decrementAndGet();
              routineRounds.addAndGet(-withRoutine);
              flushSoon();
            });
  }

  private static void take(Queue<ScriptOperation> from, int most, List<ScriptOperation> round) {
    int full = round.size() + most;
    for (ScriptOperation next; round.size() < full && (next = from.poll()) != null; ) {
      if (next.isWanted()) {
        round.add(next);
      } else {
        next.completeExceptionally(new StoreFault(Kind.REFUSED, "its caller has gone", null));
      }
    }
  }

  void react(StoreFault fault) {
    if (fault.kind() == Kind.IN_DOUBT || RedisErrors.isDemoted(fault)) {
      end(fault);
    } else {
      shard.refused(fault);
    }
  }

  private boolean endIfClosed() {
    if (!link.isOpen()) {
      end(new StoreFault(Kind.REFUSED, "the connection to Redis was closed", null));
    }
    return ending.get() != null;
  }

  /**
   * Counts checks and not time, so that a pause of this process is not taken for silence. Only a
   * connection whose last answer was prompt is replaced early: on a slow network none would last.
   */
  private void check(int silentChecks) {
    int silent = (unanswered.get() > 0 || rounds.get() > 0) && !heard ? silentChecks + 1 : 0;
    heard = false;
    if (silent >= (prompt ? CHECKS_PER_ATTEMPT : 2 * CHECKS_PER_ATTEMPT)) {
      RedisSettings settings = parts.settings();
      String message =
          "Redis did not answer within %d ms, %s distributed-lock.redis-timeout"
              .formatted(
                  (prompt ? settings.attemptTimeout() : settings.timeout()).toMillis(),
                  prompt ? "half of" : "the");
      end(new StoreFault(Kind.REFUSED, message, null));
    } else if (!endIfClosed()) {
      checkLater(silent);
    }
  }

  private void checkLater(int silentChecks) {
    long gap = parts.settings().attemptTimeout().toNanos() / CHECKS_PER_ATTEMPT;
    nextCheck = clock.at(clock.now() + gap, () -> check(silentChecks));
    if (ending.get() != null) {
      nextCheck.cancel();
    }
  }

  void end(StoreFault cause) {
    String message = String.valueOf(cause.getMessage());
    StoreFault unsent =
        cause.kind() == Kind.PERMANENT
            ? cause
            : new StoreFault(Kind.REFUSED, message, cause.getCause());
    if (!ending.compareAndSet(null, unsent)) {
      return;
    }
    nextCheck.cancel();
    shard.ended(this, unsent);
    link.close();
    StoreFault sent = new StoreFault(Kind.IN_DOUBT, message, cause.getCause());
    inFlight.forEach(round -> round.operations.forEach(op -> op.completeExceptionally(sent)));
    flushSoon();
  }
}
