package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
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

  final Address server;
  final RedisLink link;
  final LinkMonitor monitor;
  private final StoreParts parts;
  private final Shard shard;

  private final int maxRounds;

  /** A lease or a commit depends on these, so they wait behind no crowd of asks. */
  private final Queue<ScriptOperation> urgentRenewals = new ConcurrentLinkedQueue<>();

  private final Queue<ScriptOperation> queued = new ConcurrentLinkedQueue<>();
  private final Queue<ScriptOperation> routine = new ConcurrentLinkedQueue<>();
  private final AtomicInteger routineRounds = new AtomicInteger();
  private final Queue<ScriptRound> inFlight = new ConcurrentLinkedQueue<>();
  private final AtomicInteger rounds = new AtomicInteger();

  private final AtomicBoolean flushDue = new AtomicBoolean();
  private final AtomicReference<@Nullable StoreFault> ending = new AtomicReference<>();
  private volatile long sentAt;

  // Used on the link's thread only.
  private final Set<String> loadedScripts = new HashSet<>();

  PrimaryConnection(StoreParts parts, Shard shard, Address server, RedisLink link) {
    this.parts = parts;
    this.shard = shard;
    this.server = server;
    this.link = link;
    // Each round may wait for replicas, and a heartbeat must not queue behind many that do.
    maxRounds = parts.settings().replicaAcks() > 0 ? FREE_ROUNDS : MAX_ROUNDS;
    monitor = new LinkMonitor(parts, link, this::end);
  }

  void submit(ScriptOperation operation) {
    if (operation.routine) {
      routine.add(operation);
    } else {
      (operation.verb == Verb.RENEW ? urgentRenewals : queued).add(operation);
    }
    flushSoon();
  }

  /** Sends a script by source the first time. A retry in here would overtake later commands. */
  CompletableFuture<List<Object>> eval(LuaScript script, List<byte[]> keys, List<byte[]> args) {
    return monitor
        .watch(() -> script.run(link, !loadedScripts.add(script.sha()), keys, args))
        .whenComplete(
            (reply, failure) -> {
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
      link.thread().execute(this::flush);
    }
  }

  /**
   * Near Redis, rounds beyond the first keep a gap, which makes batches large. What is held back
   * goes with the next operation or reply. Far from Redis, that could cost a whole round trip.
   */
  private boolean canSend() {
    int out = rounds.get();
    return (!queued.isEmpty() || !urgentRenewals.isEmpty() || canSendRoutine())
        && (out < FREE_ROUNDS
            || (out < maxRounds && (!monitor.isNear() || parts.now() - sentAt >= ROUND_GAP)));
  }

  private boolean canSendRoutine() {
    return !routine.isEmpty() && routineRounds.get() < MAX_ROUTINE_ROUNDS;
  }

  /**
   * Sends while a round's answers are still being handed out. Otherwise all the callers that one
   * reply wakes would share the next round too, and Redis would idle while they run.
   */
  void sendInPassing() {
    if (link.canSendInPassing() && canSend()) {
      sendRound();
    }
  }

  private void flush() {
    try {
      if (canSend()) {
        sendRound();
      }
    } finally {
      flushDue.set(false);
      flushSoon();
    }
  }

  private void sendRound() {
    if (!monitor.checkOpen() || ending.get() != null) {
      return; // So what is queued is known not to have run, which matters to a release.
    }
    List<ScriptOperation> operations = new ArrayList<>();
    try {
      send(operations);
    } catch (RuntimeException unforeseen) {
      end(RedisErrors.ofCall(unforeseen)); // Part of the round may have been sent.
      operations.forEach(operation -> operation.completeExceptionally(unforeseen));
    }
  }

  private void send(List<ScriptOperation> operations) {
    take(urgentRenewals, ScriptRound.MAX_BATCH, operations);
    take(queued, ScriptRound.MAX_BATCH, operations);
    int withRoutine = canSendRoutine() ? 1 : 0;
    take(routine, withRoutine * ROUTINE_PER_ROUND, operations);
    routineRounds.addAndGet(withRoutine);
    ScriptRound round = new ScriptRound(parts, this, shard.membership, operations);
    sentAt = parts.now();
    rounds.incrementAndGet();
    inFlight.add(round);
    if (ending.get() != null) { // It has just ended, and may have missed this round.
      failInFlight(requireNonNull(ending.get()));
    } else {
      round.send(link, shard.slot).thenRun(() -> finish(round, withRoutine));
    }
  }

  private void finish(ScriptRound round, int withRoutine) {
    try {
      // Once taken from the list, its answers stand, even if the connection now ends.
      if (inFlight.remove(round)) {
        round.finish();
      }
    } finally {
      rounds.decrementAndGet();
      routineRounds.addAndGet(-withRoutine);
      flushSoon();
    }
  }

  private static void take(Queue<ScriptOperation> from, int most, List<ScriptOperation> round) {
    int full = round.size() + most;
    for (ScriptOperation next; round.size() < full && (next = from.poll()) != null; ) {
      round.add(next); // First, so that it fails with the round if the question throws.
      if (!next.isWanted()) {
        round.remove(round.size() - 1);
        next.completeExceptionally(new StoreFault(Kind.REFUSED, "its caller has gone", null));
      }
    }
  }

  void react(StoreFault fault) {
    if (fault.kind() == Kind.IN_DOUBT || fault.code() == Code.DEMOTED) {
      end(fault);
    } else {
      shard.refused(fault);
    }
  }

  /** The shard closes the link, or keeps it in case no other can be made. */
  void end(StoreFault cause) {
    StoreFault unsent = cause.kind() == Kind.PERMANENT ? cause : cause.as(Kind.REFUSED);
    if (!ending.compareAndSet(null, unsent)) {
      return;
    }
    monitor.stop();
    shard.ended(this, unsent);
    failInFlight(cause);
    flushSoon();
  }

  private void failInFlight(StoreFault cause) {
    StoreFault sent = cause.as(Kind.IN_DOUBT);
    for (ScriptRound round; (round = inFlight.poll()) != null; ) {
      round.operations.forEach(operation -> operation.completeExceptionally(sent));
    }
  }
}
