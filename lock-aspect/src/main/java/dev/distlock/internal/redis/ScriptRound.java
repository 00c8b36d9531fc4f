package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.Futures;
import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.ClockBounds;
import dev.distlock.internal.redis.recovery.Confirmation;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Operations that go to one primary together: calls of {@code locks.lua}, each for one slot.
 *
 * <p>An answer counts only if the roll was still in the epoch that this node knew. The script
 * checks that itself where it can reach the roll. In a cluster a further call does, after the
 * others on the same connection.
 */
final class ScriptRound {
  static final int MAX_BATCH = 128;

  /** Sending more often while answers are handed out would only make batches small. */
  private static final int ANSWERS_BETWEEN_SENDS = 10;

  final List<ScriptOperation> operations;
  private final StoreParts parts;
  private final PrimaryConnection connection;
  private final RollMembership membership;
  private final RollReply roll;
  private final long sentAt;
  private final List<Batch> batches = new ArrayList<>(1);
  private CompletableFuture<?> check = completedFuture(true);
  private CompletableFuture<@Nullable StoreFault> shortfall = completedFuture(null);

  private record Batch(
      int slot,
      long leastCounter,
      List<ScriptOperation> operations,
      CompletableFuture<List<Object>> reply) {}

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
  }

  /** The future completes once every call has been answered or has failed. It never fails. */
  CompletableFuture<?> send(RedisLink link, int rollSlot) {
    boolean sharded = parts.layout().isSharded();
    link.together(
        () -> {
          for (List<ScriptOperation> batch : inBatches()) {
            int slot = batch.get(0).record.key.slot();
            long least = sharded ? membership.leastCounter(slot) : 0;
            batches.add(new Batch(slot, least, batch, call(slot, least, batch, !sharded)));
          }
          check = sharded ? call(rollSlot, 0, List.of(), true) : check;
          shortfall = parts.settings().replicaAcks() > 0 ? awaitReplicas(link) : shortfall;
        });
    List<CompletableFuture<?>> all = new ArrayList<>(List.of(check, shortfall));
    batches.forEach(batch -> all.add(batch.reply));
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true);
  }

  private List<List<ScriptOperation>> inBatches() {
    List<List<ScriptOperation>> all = new ArrayList<>();
    Map<Integer, List<ScriptOperation>> lastOfSlot = new HashMap<>();
    for (ScriptOperation next : operations) {
      List<ScriptOperation> batch = lastOfSlot.get(next.record.key.slot());
      if (batch == null || batch.size() == MAX_BATCH || next.goesAlone || batch.get(0).goesAlone) {
        batch = new ArrayList<>();
        lastOfSlot.put(next.record.key.slot(), batch);
        all.add(batch);
      }
      batch.add(next);
    }
    return all;
  }

  private CompletableFuture<List<Object>> call(
      int slot, long leastCounter, List<ScriptOperation> batch, boolean checksRoll) {
    KeyLayout layout = parts.layout();
    List<byte[]> keys = new ArrayList<>(2 + 2 * batch.size());
    List<byte[]> args = new ArrayList<>(1 + 2 * batch.size());
    keys.add(layout.fence(slot));
    keys.add(checksRoll ? layout.roll(slot) : layout.held(slot));
    String check = !checksRoll ? "none" : parts.driver().isDirect() ? "roll" : "server";
    // Not once for the round: a blocking link may take so long that the clock would seem to jump.
    ClockBounds clock = membership.clockBounds(parts.now());
    String asRead = roll.epoch() + (roll.open() ? " 1 " : " 0 ") + check + " " + roll.beats();
    String fences =
        roll.skew() + " " + leastCounter + " " + clock.leastFence() + " " + clock.latest();
    args.add(
        (asRead + (roll.canEvict() ? " 1 " : " 0 ") + fences + " " + roll.voidEpochs())
            .getBytes(UTF_8));
    for (ScriptOperation operation : batch) {
      keys.add(operation.record.key.lock());
      operation.addArguments(args, parts.node(), roll, clock, sentAt);
    }
    batch.forEach(operation -> keys.add(operation.record.key.ledger()));
    return connection.eval(LuaScript.LOCKS, keys, args);
  }

  /** {@code WAIT} holds up all that is sent after it, which must not look like silence. */
  private CompletableFuture<@Nullable StoreFault> awaitReplicas(RedisLink link) {
    int required = parts.settings().replicaAcks();
    long millis = Math.max(1, parts.settings().attemptTimeout().toMillis() / 4);
    return connection
        .monitor
        .watch(() -> link.call("WAIT", "" + required, "" + millis))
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

  /** Completes every operation, once the round has been answered. */
  void finish() {
    for (Batch batch : batches) {
      try {
        finish(batch);
      } catch (RuntimeException unforeseen) {
        batch.operations.forEach(operation -> operation.completeExceptionally(unforeseen));
      }
    }
  }

  private void finish(Batch batch) {
    Throwable failure = Futures.failureOf(batch.reply);
    Throwable unchecked = Futures.failureOf(check);
    if (failure != null && RedisErrors.isMissingScript(failure)) {
      batch.operations.forEach(connection::submit);
    } else if (failure != null || unchecked != null) {
      StoreFault fault = RedisErrors.ofCall(failure != null ? failure : requireNonNull(unchecked));
      boolean split =
          failure != null && fault.kind() == Kind.PERMANENT && batch.operations.size() > 1;
      for (ScriptOperation operation : batch.operations) {
        if (split) {
          operation.goesAlone = true;
          connection.submit(operation);
        } else {
          fail(operation, fault, failure == null);
        }
      }
      connection.react(fault);
    } else {
      answer(batch, Futures.valueOf(batch.reply));
    }
  }

  private void answer(Batch batch, List<Object> replies) {
    int count = batch.operations.size();
    boolean hasErrors = replies.stream().anyMatch(ScriptRound::isError);
    @Nullable StoreFault[] faults = new StoreFault[count];
    List<StoreFault> errors = new ArrayList<>(0);
    boolean counts;
    synchronized (membership) {
      long now = parts.now();
      long counter = (Long) replies.get(count);
      var by = new Confirmation(roll.epoch(), counter, sentAt, membership.trustedUntil());
      if (membership.isIn(roll.epoch()) && counter >= 0) {
        if (hasLostCounter(batch, counter)) {
          membership.doubt();
        } else {
          // Only the retry may start a counter: a later ask could come after a flush.
          membership.sawCounter(batch.slot, Math.max(counter, hasErrors && roll.open() ? 0 : 1));
        }
      }
      counts = membership.isIn(roll.epoch()) && !membership.isDoubting();
      boolean admitted = membership.admitsAcquisitions(now);
      for (int i = 0; i < count; i++) {
        ScriptOperation operation = batch.operations.get(i);
        Object reply = replies.get(i);
        boolean grants = operation.confirmsHold(reply);
        if (isError(reply)) {
          faults[i] = RedisErrors.ofReply(RedisLink.text(reply));
          errors.add(faults[i]);
        } else if (!counts || (grants && operation.ask != null && !admitted)) {
          faults[i] = untrusted(Kind.IN_DOUBT);
        } else if (grants && Futures.valueOf(shortfall) != null) {
          faults[i] = Futures.valueOf(shortfall);
        } else {
          operation.note(parts.leases(), reply instanceof Long number ? number : 0, by, now);
        }
      }
    }
    for (int i = 0; i < count; i++) {
      ScriptOperation operation = batch.operations.get(i);
      // The roll has been checked since, so the slot is merely new, and its counter may start.
      if (counts && faults[i] != null && faults[i].code() == Code.NO_COUNTER) {
        connection.submit(operation);
      } else {
        complete(operation, replies.get(i), faults[i]);
      }
      if (!hasErrors && (i + 1) % ANSWERS_BETWEEN_SENDS == 0) {
        connection.sendInPassing();
      }
    }
    // Last, as it may end the connection.
    errors.forEach(connection::react);
    if (!counts) {
      connection.react(untrusted(Kind.REFUSED));
    }
  }

  /** An allkeys policy evicts idle counters all day, which shows nothing about held keys. */
  private boolean hasLostCounter(Batch batch, long counter) {
    return batch.leastCounter > 1
        && counter < batch.leastCounter
        && !roll.eviction().startsWith("allkeys");
  }

  private void complete(ScriptOperation operation, Object reply, @Nullable StoreFault fault) {
    if (fault != null) {
      fail(operation, fault, false);
      return;
    }
    LeaseRecord record = operation.record;
    if (operation.verb == Verb.RENEW && !ScriptOperation.isYes(reply) && record.renewalRefused()) {
      // The record stays until the engine has been told, as the roll is not answered before that.
      parts.listener().get().revoked(record.owner);
      parts.leases().remove(record.owner.id());
    }
    operation.complete(reply);
  }

  /** If the driver resends, a refusal may be that of a second copy, and the first may have run. */
  private void fail(ScriptOperation operation, StoreFault fault, boolean ran) {
    boolean mayHaveRun = ran || (!parts.driver().isDirect() && fault.kind() == Kind.REFUSED);
    operation.completeExceptionally(mayHaveRun ? fault.as(Kind.IN_DOUBT) : fault);
  }

  private static StoreFault untrusted(Kind kind) {
    String message = "the answer came from a Redis that may have lost locks, or been replaced";
    return new StoreFault(kind, Code.RECOVERY, message, null);
  }

  private static boolean isError(Object reply) {
    return reply instanceof byte[] || reply instanceof String;
  }
}
