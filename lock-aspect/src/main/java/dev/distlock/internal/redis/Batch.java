package dev.distlock.internal.redis;

import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Operations of one slot, sent as one call of {@code locks.lua}. */
final class Batch {

  private final List<Operation<?>> operations = new ArrayList<>();
  private final List<byte[]> keys = new ArrayList<>();
  private final List<byte[]> args = new ArrayList<>();
  private final boolean mayResend;

  Batch(byte[] fenceKey, boolean mayResend) {
    this.mayResend = mayResend;
    keys.add(fenceKey);
  }

  void add(Operation<?> operation) {
    operations.add(operation);
    operation.addTo(keys, args);
  }

  /**
   * Completes every operation, and then the future, which never fails.
   *
   * @param faults told of each fault after the operations are, as it may end the session
   */
  CompletableFuture<?> run(Link link, ReplicaWatch replicas, Consumer<StoreFault> faults) {
    return Script.LOCKS
        .run(link, keys, args)
        .thenCompose(replies -> answer(replies, replicas, faults))
        .exceptionally(
            failure -> {
              StoreFault fault = Faults.ofCall(failure);
              operations.forEach(operation -> fail(operation, fault));
              faults.accept(fault);
              return true;
            });
  }

  /** If the driver resends, a refusal may be that of a second copy, and the first may have run. */
  private void fail(Operation<?> operation, StoreFault fault) {
    operation.completeExceptionally(
        mayResend && fault.kind() == Kind.REFUSED
            ? new StoreFault(Kind.IN_DOUBT, String.valueOf(fault.getMessage()), null)
            : fault);
  }

  private CompletableFuture<Boolean> answer(
      List<Object> replies, ReplicaWatch replicas, Consumer<StoreFault> faults) {
    boolean acksRequired = replicas.areAcksRequired();
    List<Integer> unacknowledged = new ArrayList<>(0);
    List<StoreFault> errors = new ArrayList<>(0);
    for (int i = 0; i < operations.size(); i++) {
      Operation<?> operation = operations.get(i);
      Object reply = replies.get(i);
      if (reply instanceof byte[] || reply instanceof String) {
        StoreFault fault = Faults.ofReply(Script.text(reply));
        fail(operation, fault);
        errors.add(fault);
      } else if (acksRequired
          && (operation.isRelease() ? replicas.coversReleases() : operation.needsReplicas(reply))) {
        unacknowledged.add(i);
      } else {
        operation.answer(reply);
      }
    }
    errors.forEach(faults);
    if (unacknowledged.isEmpty()) {
      return CompletableFuture.completedFuture(true);
    }
    return replicas
        .awaitAcks()
        .handle(
            (acknowledged, failure) -> {
              if (failure == null) {
                unacknowledged.forEach(i -> operations.get(i).answer(replies.get(i)));
              } else {
                StoreFault fault = StoreFault.of(failure);
                unacknowledged.forEach(i -> operations.get(i).completeExceptionally(fault));
                faults.accept(fault);
              }
              return true;
            });
  }
}
