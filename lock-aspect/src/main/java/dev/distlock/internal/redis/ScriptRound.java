package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.StoreFault;
import java.util.ArrayList;
import java.util.LinkedHashMap;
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

  /** A smaller batch is no convoy, and splitting it would only cost more calls. */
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
      int slot, List<ScriptOperation> operations, CompletableFuture<List<Object>> reply) {}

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
    sentAt = parts.clock().now();
  }

  /** The future completes once every call has been answered or has failed. It never fails. */
  CompletableFuture<?> send(RedisLink link, int rollSlot) {
    Map<Integer, List<ScriptOperation>> bySlot = new LinkedHashMap<>();
    operations.forEach(op -> bySlot.computeIfAbsent(op.slot, slot -> new ArrayList<>()).add(op));
    boolean sharded = parts.layout().isSharded();
    link.together(
        () -> {
          bySlot.forEach(
              (slot, all) -> {
                for (int from = 0; from < all.size(); from += MAX_BATCH) {
                  var batch = all.subList(from, Math.min(from + MAX_BATCH, all.size()));
                  batches.add(new Batch(slot, batch, call(slot, batch, !sharded)));
                }
              });
          check = sharded ? call(rollSlot, List.of(), true) : check;
          shortfall = parts.settings().replicaAcks() > 0 ? awaitReplicas(link) : shortfall;
        });
    List<CompletableFuture<?>> all = new ArrayList<>(List.of(check, shortfall));
    batches.forEach(batch -> all.add(batch.reply));
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true);
  }

  private CompletableFuture<List<Object>> call(
      int slot, List<ScriptOperation> batch, boolean checksRoll) {
    KeyLayout layout = parts.layout();
    List<byte[]> keys = new ArrayList<>(2 + 2 * batch.size());
    List<byte[]> args = new ArrayList<>(1 + 2 * batch.size());
    keys.add(layout.fence(slot));
    keys.add(checksRoll ? layout.roll(slot) : layout.held(slot));
    String check = !checksRoll ? "none" : parts.driver().isDirect() ? "roll" : "server";
    long lastFence = checksRoll ? 0 : membership.lastFence(slot);
    args.add(
        (roll.epoch()
                + (roll.open() ? " 1 " : " 0 ")
                + check
                + " "
                + roll.beats()
                + (roll.canEvict() ? " 1 " : " 0 ")
                + roll.skew()
                + " "
                + lastFence
                + " "
                + roll.voidEpochs())
            .getBytes(UTF_8));
    for (ScriptOperation operation : batch) {
      keys.add(operation.lock);
      operation.addArguments(args, parts.node(), roll, sentAt);
    }
    batch.forEach(operation -> keys.add(operation.ledger));
    return connection.eval(LuaScript.LOCKS, keys, args);
  }

  /** {@code WAIT} holds up all that is sent after it, which must not look like silence. */
  private CompletableFuture<@Nullable StoreFault> awaitReplicas(RedisLink link) {
    int required = parts.settings().replicaAcks();
    long millis = Math.max(1, parts.settings().attemptTimeout().toMillis() / 4);
    return link.call("WAIT", "" + required, "" + millis)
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
              return inDoubt(
                  problem + ". Check the replicas, or see distributed-lock.replica-acks");
            });
  }

  /** Completes every operation, once the round has been answered. */
  void finish() {
    batches.forEach(this::finish);
  }

  private void finish(Batch batch) {
    Throwable failure = failureOf(batch.reply);
    Throwable unchecked = failureOf(check);
    if (failure != null && RedisErrors.isMissingScript(failure)) {
      batch.operations.forEach(connection::submit);
    } else if (failure != null || unchecked != null) {
      StoreFault fault = RedisErrors.ofCall(failure != null ? failure : requireNonNull(unchecked));
      batch.operations.forEach(operation -> fail(operation, fault, failure == null));
      connection.react(fault);
    } else {
      answer(batch, batch.reply.join());
    }
  }

  private void answer(Batch batch, List<Object> replies) {
    int count = batch.operations.size();
    boolean hasErrors = replies.stream().anyMatch(ScriptRound::isError);
    @Nullable StoreFault[] faults = new StoreFault[count];
    synchronized (membership) {
      long now = parts.clock().now();
      var by =
          new Confirmation(
              roll.epoch(), (Long) replies.get(count), sentAt, membership.trustedUntil());
      boolean sameEpoch = membership.isIn(roll.epoch());
      boolean admitted = membership.admitsAcquisitions(now);

      if (sameEpoch && (by.counter() > 0 || hasErrors)) {
        membership.sawCounter(batch.slot, by.counter());
      }
      for (int i = 0; i < count; i++) {
        ScriptOperation operation = batch.operations.get(i);
        Object reply = replies.get(i);
        boolean grants =
            ScriptOperation.isYes(reply) && operation.record != null && !operation.verb.releases();
        if (isError(reply)) {
          faults[i] = RedisErrors.ofReply(RedisLink.text(reply));
        } else if (!sameEpoch || (grants && operation.verb.acquires() && !admitted)) {
          faults[i] =
              inDoubt("the answer came from a Redis that may have lost locks, or been replaced");
        } else if (grants && shortfall.join() != null) {
          faults[i] = shortfall.join();
        } else if (operation.record != null) {
          parts
              .leases()
              .note(
                  operation, operation.record, reply instanceof Long number ? number : 0, by, now);
        }
      }
    }
    for (int i = 0; i < count; i++) {
      ScriptOperation operation = batch.operations.get(i);
      if (operation.verb.acquires() && foundNoCounter(faults[i])) {
        connection.submit(operation);
      } else {
        complete(operation, replies.get(i), faults[i]);
      }
      if (!hasErrors && (i + 1) % ANSWERS_BETWEEN_SENDS == 0) {
        connection.sendInPassing();
      }
    }
    // Last, as it may end the connection.
    for (int i = 0; i < count; i++) {
      if (isError(replies.get(i)) && !foundNoCounter(faults[i])) {
        connection.react(requireNonNull(faults[i]));
      }
    }
  }

  /** The roll has been checked since, so the slot is merely new, and its counter may start. */
  private boolean foundNoCounter(@Nullable StoreFault fault) {
    return fault != null && roll.open() && RedisErrors.is(fault, "FORGOT");
  }

  private void complete(ScriptOperation operation, Object reply, @Nullable StoreFault fault) {
    if (fault != null) {
      fail(operation, fault, false);
      return;
    }
    if (operation.verb == Verb.RENEW && !ScriptOperation.isYes(reply)) {
      parts.leases().renewalRefused(requireNonNull(operation.record));
    }
    operation.complete(reply);
  }

  /** If the driver resends, a refusal may be that of a second copy, and the first may have run. */
  private void fail(ScriptOperation operation, StoreFault fault, boolean ran) {
    boolean mayHaveRun =
        ran || (!parts.driver().isDirect() && fault.kind() == StoreFault.Kind.REFUSED);
    operation.completeExceptionally(
        mayHaveRun ? inDoubt(String.valueOf(fault.getMessage())) : fault);
  }

  private static StoreFault inDoubt(String message) {
    return new StoreFault(StoreFault.Kind.IN_DOUBT, message, null);
  }

  private static boolean isError(Object reply) {
    return reply instanceof byte[] || reply instanceof String;
  }

  private static @Nullable Throwable failureOf(CompletableFuture<?> done) {
    return done.isCompletedExceptionally() ? done.handle((value, failure) -> failure).join() : null;
  }
}
