package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Operations of one slot, sent as one call of {@code locks.lua}. */
final class ScriptBatch {

  private final byte[] fenceKey;
  private final List<ScriptOperation<?>> operations;
  private final boolean mayResend;

  ScriptBatch(byte[] fenceKey, List<ScriptOperation<?>> operations, boolean mayResend) {
    this.fenceKey = fenceKey;
    this.operations = operations;
    this.mayResend = mayResend;
  }

  /**
   * Completes every operation, and then the future, which never fails.
   *
   * @param faults told of each fault after the operations are, as it may end the session
   */
  CompletableFuture<?> run(RedisLink link, ReplicaWatch replicas, Consumer<StoreFault> faults) {
    List<byte[]> keys = new ArrayList<>(1 + 2 * operations.size());
    List<byte[]> args = new ArrayList<>(2 * operations.size());
    keys.add(fenceKey);
    for (ScriptOperation<?> operation : operations) {
      keys.add(operation.lock);
      args.add(operation.request);
      args.add(operation.owner);
    }
    operations.forEach(operation -> keys.add(operation.ledger));
    return LuaScript.LOCKS
        .run(link, keys, args)
        .thenCompose(replies -> answer(replies, replicas, faults))
        .exceptionally(
            failure -> {
              StoreFault fault = RedisErrors.ofCall(failure);
              operations.forEach(operation -> fail(operation, fault));
              faults.accept(fault);
              return true;
            });
  }

  /** If the driver resends, a refusal may be that of a second copy, and the first may have run. */
  private void fail(ScriptOperation<?> operation, StoreFault fault) {
    operation.completeExceptionally(
        mayResend && fault.kind() == Kind.REFUSED
            ? new StoreFault(Kind.IN_DOUBT, String.valueOf(fault.getMessage()), null)
            : fault);
  }

  private CompletableFuture<Boolean> answer(
      List<Object> replies, ReplicaWatch replicas, Consumer<StoreFault> faults) {
    boolean confirming = replicas.needsConfirmation();
    List<Integer> unconfirmed = new ArrayList<>(0);
    List<StoreFault> errors = new ArrayList<>(0);
    for (int i = 0; i < operations.size(); i++) {
      ScriptOperation<?> operation = operations.get(i);
      Object reply = replies.get(i);
      if (reply instanceof byte[] || reply instanceof String) {
        StoreFault fault = RedisErrors.ofReply(LuaScript.text(reply));
        fail(operation, fault);
        errors.add(fault);
      } else if (confirming
          && (operation.isRelease() ? replicas.coversReleases() : operation.needsReplicas(reply))) {
        unconfirmed.add(i);
      } else {
        operation.answer(reply);
      }
    }
    errors.forEach(faults);
    if (unconfirmed.isEmpty()) {
      return CompletableFuture.completedFuture(true);
    }
    return replicas
        .confirm()
        .handle(
            (confirmed, failure) -> {
              if (failure == null) {
                unconfirmed.forEach(i -> operations.get(i).answer(replies.get(i)));
              } else {
                StoreFault fault = StoreFault.of(failure);
                unconfirmed.forEach(i -> operations.get(i).completeExceptionally(fault));
                faults.accept(fault);
              }
              return true;
            });
  }
}
