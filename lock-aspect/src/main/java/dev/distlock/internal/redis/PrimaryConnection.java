package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.RollMembership;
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
  /** What a connection tells its shard. */
  interface Listener {
    /** Redis has answered with an error, after which the connection is still of use. */
    void refused(StoreFault cause);

    /** The listener now closes the link, or keeps it in case no other can be made. */
    void ended(PrimaryConnection which, StoreFault cause);
  }

  /** This many rounds may be unanswered before further ones are spaced out. */
  private static final int FREE_ROUNDS = 2;

  private static final int MAX_ROUNDS = 16;

  /** Routine operations go in few, large rounds, which leaves the others to callers who wait. */
  private static final int MAX_ROUTINE_ROUNDS = 4;

  private static final int ROUTINE_PER_ROUND = 2048;

  private static final long ROUND_GAP = MICROSECONDS.toNanos(80);

  private final StoreParts parts;
  private final Address server;
  private final RedisLink link;
  private final int rollSlot;
  private final RollMembership membership;
  private final Listener listener;
  private final LinkMonitor monitor;
  private final int maxRounds;

  // What is yet to be sent, by priority.
  private final Queue<ScriptOperation> urgent = new ConcurrentLinkedQueue<>();
  private final Queue<ScriptOperation> normal = new ConcurrentLinkedQueue<>();
  private final Queue<ScriptOperation> routine = new ConcurrentLinkedQueue<>();

  /** Whoever removes a round from here completes its operations: its reply, or the end. */
  private final Queue<ScriptRound> unanswered = new ConcurrentLinkedQueue<>();

  // The rounds that have been sent and not finished, and those of them with routine operations.
  private final AtomicInteger rounds = new AtomicInteger();
  private final AtomicInteger routineRounds = new AtomicInteger();

  private final AtomicBoolean flushDue = new AtomicBoolean();

  /** Set once, to the fault that unsent operations get from then on. */
  private final AtomicReference<@Nullable StoreFault> ending = new AtomicReference<>();

  private volatile long sentAt;

  // Used on the link's thread only.
  private final Set<String> loadedScripts = new HashSet<>();

  PrimaryConnection(
      StoreParts parts,
      Address server,
      RedisLink link,
      int rollSlot,
      RollMembership membership,
      Listener listener) {
    this.parts = parts;
    this.server = server;
    this.link = link;
    this.rollSlot = rollSlot;
    this.membership = membership;
    this.listener = listener;
    // Each round may wait for replicas, and a heartbeat must not queue behind many that do.
    maxRounds = parts.settings().replicaAcks() > 0 ? FREE_ROUNDS : MAX_ROUNDS;
    monitor = new LinkMonitor(parts.clock(), parts.settings(), link, this::end);
  }

  Address server() {
    return server;
  }

  RedisLink link() {
    return link;
  }

  int rollSlot() {
    return rollSlot;
  }

  void submit(ScriptOperation operation) {
    Queue<ScriptOperation> queue =
        switch (operation.priority()) {
          case URGENT -> urgent;
          case NORMAL -> normal;
          case ROUTINE -> routine;
        };
    queue.add(operation);
    flushSoon();
  }

  /**
   * Runs a script, from the link's thread. It goes by source the first time, and after a failure. A
   * missing script is not retried here, as the retry would run after commands that were given
   * later.
   */
  CompletableFuture<List<Object>> eval(LuaScript script, List<byte[]> keys, List<byte[]> args) {
    return monitor
        .watch(
            () ->
                loadedScripts.add(script.sha())
                    ? script.bySource(link, keys, args)
                    : script.byDigest(link, keys, args))
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                loadedScripts.remove(script.sha());
              }
            });
  }

  /** Runs a command, from the link's thread. */
  CompletableFuture<List<String>> call(String command, String... args) {
    return monitor.watch(() -> link.call(command, args));
  }

  void inOneWrite(Runnable commands) {
    link.together(commands);
  }

  /** Runs the task on the link's thread if, after the end, the link turns out to work after all. */
  void ifAnsweredLate(Runnable task) {
    monitor.answeredLate().thenRunAsync(task, link.thread());
  }

  /** Returns when an operation was last sent. */
  long lastUsedAt() {
    return sentAt;
  }

  private void flushSoon() {
    StoreFault ended = ending.get();
    if (ended != null) {
      for (Queue<ScriptOperation> queue : List.of(urgent, normal, routine)) {
        for (ScriptOperation operation; (operation = queue.poll()) != null; ) {
          operation.fail(ended);
        }
      }
    } else if (canSend() && flushDue.compareAndSet(false, true)) {
      link.thread().execute(this::flush);
    }
  }

  /**
   * Near Redis, rounds beyond the free ones keep a gap, which makes batches large. What is held
   * back goes with the next operation or reply. Far from Redis that could take a whole round trip,
   * so nothing is held back there.
   */
  private boolean canSend() {
    int out = rounds.get();
    return (!normal.isEmpty() || !urgent.isEmpty() || canSendRoutine())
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
  void sendBetweenReplies() {
    if (link.canSendAtOnce() && canSend()) {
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
      return; // What stays queued fails as refused. Sent on a dead link, it would be in doubt.
    }
    List<ScriptOperation> operations = new ArrayList<>();
    try {
      send(operations);
    } catch (RuntimeException unforeseen) {
      parts.guard().log("sending operations to Redis", unforeseen);
      end(RedisErrors.ofCall(unforeseen)); // Part of the round may have been sent.
      operations.forEach(operation -> operation.fail(unforeseen));
    }
  }

  private void send(List<ScriptOperation> operations) {
    take(urgent, Batch.MAX_SIZE, operations);
    take(normal, Batch.MAX_SIZE, operations);
    boolean withRoutine = canSendRoutine();
    if (withRoutine) {
      take(routine, ROUTINE_PER_ROUND, operations);
      routineRounds.incrementAndGet();
    }
    ScriptRound round = new ScriptRound(parts, this, membership, operations);
    sentAt = parts.now();
    rounds.incrementAndGet();
    unanswered.add(round);
    StoreFault ended = ending.get();
    if (ended != null) { // It has just ended, and may have missed this round.
      failUnanswered(ended);
    } else {
      Runnable finish = () -> finish(round, withRoutine);
      round.send().thenRun(() -> parts.guard().run("finishing a round trip", finish));
    }
  }

  private void finish(ScriptRound round, boolean withRoutine) {
    try {
      // Once taken from the list, its replies stand, even if the connection now ends.
      if (unanswered.remove(round)) {
        round.finish();
      }
    } finally {
      rounds.decrementAndGet();
      if (withRoutine) {
        routineRounds.decrementAndGet();
      }
      flushSoon();
    }
  }

  private static void take(Queue<ScriptOperation> from, int most, List<ScriptOperation> round) {
    int full = round.size() + most;
    for (ScriptOperation next; round.size() < full && (next = from.poll()) != null; ) {
      round.add(next); // First, so that it fails with the round if isWanted throws.
      if (!next.isWanted()) {
        round.remove(round.size() - 1);
        next.fail(new StoreFault(Kind.REFUSED, "its caller has gone", null));
      }
    }
  }

  /** After a call that may still run, or on a replica, no further call is safe on this link. */
  void react(StoreFault fault) {
    if (fault.kind() == Kind.IN_DOUBT || fault.code() == Code.DEMOTED) {
      end(fault);
    } else {
      listener.refused(fault);
    }
  }

  /** Fails what has not been sent as refused, and what has as in doubt. */
  void end(StoreFault cause) {
    StoreFault unsent = cause.kind() == Kind.PERMANENT ? cause : cause.as(Kind.REFUSED);
    if (!ending.compareAndSet(null, unsent)) {
      return;
    }
    monitor.stop();
    listener.ended(this, unsent);
    failUnanswered(cause);
    flushSoon();
  }

  private void failUnanswered(StoreFault cause) {
    StoreFault sent = cause.as(Kind.IN_DOUBT);
    for (ScriptRound round; (round = unanswered.poll()) != null; ) {
      round.abandon(sent);
    }
  }
}
