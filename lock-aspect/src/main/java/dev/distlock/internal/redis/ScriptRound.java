package dev.distlock.internal.redis;

import static dev.distlock.internal.redis.recovery.RollMembership.NO_COUNTER;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.Futures;
import dev.distlock.internal.redis.BatchEncoder.RollCheck;
import dev.distlock.internal.redis.ReplyReader.Outcome;
import dev.distlock.internal.redis.ReplyReader.Reading;
import dev.distlock.internal.redis.ReplyReader.Trust;
import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.recovery.ClockBounds;
import dev.distlock.internal.redis.recovery.Confirmation;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One round trip to a primary: it sends some operations in batches, and hands out their replies.
 * {@link BatchEncoder} writes the batches, and {@link ReplyReader} decides what the replies mean.
 *
 * <p>A reply counts only if the roll was still in the epoch that this node knew. The script checks
 * that itself where it can reach the roll. In a cluster a further call does, after the others on
 * the same connection.
 */
final class ScriptRound {
  /** Sending more often while replies are handed out would only make batches small. */
  private static final int REPLIES_BETWEEN_SENDS = 10;

  /**
   * A batch on its way, and the least counter that this node knew for its slot when it was sent.
   */
  private static final class SentBatch {
    private final Batch batch;
    private final long leastCounter;
    private final CompletableFuture<List<Object>> reply;

    SentBatch(Batch batch, long leastCounter, CompletableFuture<List<Object>> reply) {
      this.batch = batch;
      this.leastCounter = leastCounter;
      this.reply = reply;
    }
  }

  private final StoreParts parts;
  private final PrimaryConnection connection;
  private final RollMembership membership;
  private final List<ScriptOperation> operations;
  private final RollReply roll;
  private final long sentAt;
  private final BatchEncoder encoder;
  private final ReplyReader reader;

  // Set by send, before any reply is read.
  private final List<SentBatch> batches = new ArrayList<>(1);
  private CompletableFuture<?> rollCheck = completedFuture(true);
  private CompletableFuture<@Nullable StoreFault> tooFewReplicas = completedFuture(null);

  ScriptRound(
      StoreParts parts,
      PrimaryConnection connection,
      RollMembership membership,
      List<ScriptOperation> operations) {
    this.parts = parts;
    this.connection = connection;
    this.membership = membership;
    this.operations = operations;
    roll = requireNonNull(membership.roll());
    sentAt = parts.now();
    encoder = new BatchEncoder(parts.layout(), parts.node(), roll, sentAt);
    reader = new ReplyReader(!parts.driver().isDirect());
  }

  // Sending.

  /** The future completes once every call has been answered or has failed. It never fails. */
  CompletableFuture<?> send() {
    connection.inOneWrite(this::sendCalls);
    List<CompletableFuture<?>> all = new ArrayList<>(List.of(rollCheck, tooFewReplicas));
    batches.forEach(sent -> all.add(sent.reply));
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true);
  }

  private void sendCalls() {
    boolean sharded = parts.layout().isSharded();
    RollCheck check = parts.driver().isDirect() ? RollCheck.ROLL : RollCheck.SERVER;
    for (Batch batch : Batch.split(operations)) {
      // Beside the roll, a lost counter needs no sign of its own, as the roll is lost with it.
      long leastCounter = sharded ? membership.leastCounter(batch.slot()) : NO_COUNTER;
      var reply = call(batch, sharded ? RollCheck.NONE : check, leastCounter);
      batches.add(new SentBatch(batch, leastCounter, reply));
    }
    if (sharded) {
      rollCheck = call(Batch.empty(connection.rollSlot()), check, NO_COUNTER);
    }
    if (parts.settings().replicaAcks() > 0) {
      tooFewReplicas = awaitReplicas(parts.settings());
    }
  }

  private CompletableFuture<List<Object>> call(Batch batch, RollCheck check, long leastCounter) {
    // Not once for the round: a blocking link may take so long that the clock would seem to jump.
    ClockBounds clock = membership.clockBounds(parts.now());
    return connection.eval(
        LuaScript.LOCKS,
        encoder.keys(batch, check),
        encoder.arguments(batch, check, leastCounter, clock));
  }

  /**
   * {@code WAIT} holds up all that is sent after it, so it must end before that looks like silence.
   */
  private CompletableFuture<@Nullable StoreFault> awaitReplicas(RedisSettings settings) {
    int required = settings.replicaAcks();
    long millis = Math.max(1, settings.attemptTimeout().toMillis() / 4);
    return connection
        .call("WAIT", "" + required, "" + millis)
        .handle(
            (acks, failure) -> {
              if (failure == null && Integer.parseInt(acks.get(0)) >= required) {
                return null;
              }
              String problem =
                  failure != null
                      ? "WAIT failed, as " + RedisErrors.ofCall(failure).getMessage()
                      : "%s of %d replicas acknowledged it within %d ms"
                          .formatted(acks.get(0), required, millis);
              return new StoreFault(
                  Kind.IN_DOUBT,
                  problem + ". Check the replicas, or see distributed-lock.replica-acks",
                  failure);
            });
  }

  // Handing out the replies.

  /** The connection has ended, so no reply will be read. */
  void abandon(StoreFault cause) {
    operations.forEach(operation -> operation.fail(cause));
  }

  /** Completes or resends every operation, once the round has been answered. */
  void finish() {
    for (SentBatch sent : batches) {
      try {
        finish(sent);
      } catch (RuntimeException unforeseen) {
        parts.guard().log("handing out Redis's replies", unforeseen);
        sent.batch.operations().forEach(operation -> operation.fail(unforeseen));
      }
    }
  }

  private void finish(SentBatch sent) {
    Batch batch = sent.batch;
    Throwable callFailure = Futures.failureOf(sent.reply);
    Throwable checkFailure = Futures.failureOf(rollCheck);
    if (callFailure != null) {
      handOut(batch, reader.callFailed(batch.size(), callFailure), /* sendsMeanwhile= */ false);
    } else if (checkFailure != null) {
      handOut(
          batch, reader.rollCheckFailed(batch.size(), checkFailure), /* sendsMeanwhile= */ false);
    } else {
      BatchReply reply = BatchReply.decode(batch.verbs(), Futures.valueOf(sent.reply));
      Reading reading = membership.withinOneEpoch(() -> readAndRecord(sent, reply));
      handOut(batch, reading, /* sendsMeanwhile= */ !reply.hasFailures());
    }
  }

  private Reading readAndRecord(SentBatch sent, BatchReply reply) {
    long now = parts.now();
    var by =
        new Confirmation(roll.epoch(), reply.counter(), sentAt, membership.leaseExtensionLimit());
    checkCounter(sent, reply); // First, as a lost counter ends the trust in these very replies.
    Reading reading = reader.answered(reply, trust(now), Futures.valueOf(tooFewReplicas));
    List<ScriptOperation> batch = sent.batch.operations();
    List<Outcome> outcomes = reading.outcomes();
    for (int i = 0; i < batch.size(); i++) {
      if (outcomes.get(i) instanceof Outcome.Accept accepted) {
        batch.get(i).recordIn(parts.leases(), accepted.reply(), by, now);
      }
    }
    return reading;
  }

  private void checkCounter(SentBatch sent, BatchReply reply) {
    if (!reply.hasCounter() || !membership.isIn(roll.epoch())) {
      return;
    }
    // An allkeys policy evicts idle counters all day, which shows nothing about held keys.
    if (reply.counterFellBelow(sent.leastCounter) && !roll.evictsAnyKey()) {
      membership.doubt();
    } else {
      membership.sawCounter(sent.batch.slot(), reply.nextLeastCounter(roll.open()));
    }
  }

  private Trust trust(long now) {
    if (!membership.trusts(roll.epoch())) {
      return Trust.NONE;
    }
    return membership.admitsAcquisitions(now) ? Trust.FULL : Trust.EXISTING_HOLDS;
  }

  /** Runs outside the membership's monitor, as completing an operation calls the engine. */
  private void handOut(Batch batch, Reading reading, boolean sendsMeanwhile) {
    List<ScriptOperation> waiting = batch.operations();
    List<Outcome> outcomes = reading.outcomes();
    for (int i = 0; i < waiting.size(); i++) {
      apply(waiting.get(i), outcomes.get(i));
      if (sendsMeanwhile && (i + 1) % REPLIES_BETWEEN_SENDS == 0) {
        connection.sendBetweenReplies();
      }
    }
    // Last, as it may end the connection.
    reading.faults().forEach(connection::react);
  }

  private void apply(ScriptOperation operation, Outcome outcome) {
    if (outcome instanceof Outcome.Accept accepted) {
      if (operation.verb() == Verb.RENEW && !accepted.reply().isYes()) {
        parts.leases().renewalRefused(operation.record());
      }
      operation.answer(accepted.reply());
    } else if (outcome instanceof Outcome.Fail failed) {
      operation.fail(failed.fault());
    } else {
      if (outcome instanceof Outcome.ResendAlone) {
        operation.isolate();
      }
      connection.submit(operation);
    }
  }
}
