package dev.distlock.internal.aspect;

import static dev.distlock.internal.aspect.LockedPublisher.await;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Ties {@link RetainedKeys} to a subscriber's transaction, as {@link ThreadTransaction} does. */
final class ReactiveTransaction {

  private ReactiveTransaction() {}

  /** Returns null outside a transaction. */
  static @Nullable RetainedKeys keys(ContextView context) {
    Set<TransactionSynchronization> synchronizations =
        synchronizations(context.getOrDefault(TransactionContext.class, null));
    if (synchronizations == null) {
      return null;
    }
    // The branches of one transaction may subscribe at the same time.
    synchronized (synchronizations) {
      for (TransactionSynchronization synchronization : synchronizations) {
        if (synchronization instanceof Release release) {
          return release.keys;
        }
      }
      RetainedKeys keys = new RetainedKeys();
      synchronizations.add(new Confirm(keys));
      synchronizations.add(new Release(keys));
      return keys;
    }
  }

  /** Returns the live set of an open transaction, or null. */
  static @Nullable Set<TransactionSynchronization> synchronizations(
      @Nullable TransactionContext transaction) {
    return transaction != null && transaction.isActualTransactionActive()
        ? transaction.getSynchronizations()
        : null;
  }

  private record Confirm(RetainedKeys keys) implements TransactionSynchronization {
    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
      return await(keys::confirm).then(Mono.fromRunnable(keys::refuseCommitIfLost));
    }
  }

  private record Release(RetainedKeys keys) implements TransactionSynchronization, Ordered {
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> afterCompletion(int status) {
      return await(keys::release);
    }
  }
}
