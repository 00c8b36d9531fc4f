package dev.distlock.internal.aspect;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Ties {@link RetainedKeys} to the thread's transaction. They live in its synchronizations, which
 * Spring suspends for {@code REQUIRES_NEW} and drops at the end, on whichever thread that comes.
 */
final class ThreadTransaction {

  private ThreadTransaction() {}

  /** Returns null outside a transaction. */
  static @Nullable RetainedKeys keys() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return null;
    }
    for (var synchronization : TransactionSynchronizationManager.getSynchronizations()) {
      if (synchronization instanceof Release release) {
        return release.keys;
      }
    }
    RetainedKeys keys = new RetainedKeys();
    TransactionSynchronizationManager.registerSynchronization(new Confirm(keys));
    TransactionSynchronizationManager.registerSynchronization(new Release(keys));
    return keys;
  }

  /** Runs as late as it can before the commit. */
  private record Confirm(RetainedKeys keys) implements TransactionSynchronization {
    @Override
    public void beforeCommit(boolean readOnly) {
      keys.confirm().join();
      keys.refuseCommitIfLost();
    }
  }

  /** Runs first, so that after-commit listeners can take the same keys anew. */
  private record Release(RetainedKeys keys) implements TransactionSynchronization {
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCompletion(int status) {
      keys.release().join();
    }
  }
}
