package dev.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.Commit.Outcome;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Follows a Spring transaction to its end, through a synchronization that runs first and another
 * that runs last. The keys are released after every other completion callback, since some of those
 * still write: a transactional {@code RedisTemplate} sends its {@code EXEC} there.
 */
public final class SpringCallbacks implements TransactionSynchronization {

  private final OpenTransaction transaction;

  /** The one that was registered latest. */
  private @Nullable Last last;

  SpringCallbacks(OpenTransaction transaction) {
    this.transaction = transaction;
  }

  /** Returns whether this is one of the two that the library registers. */
  public static boolean isOurs(TransactionSynchronization callback) {
    return callback instanceof SpringCallbacks || callback instanceof Last;
  }

  /**
   * Returns the transaction that Spring's synchronizations belong to now.
   *
   * @param adopt whether to start following one whose manager is not a bean
   */
  static @Nullable OpenTransaction innermost(ThreadTransactions transactions, boolean adopt) {
    if (!isActualTransactionActive() || !isSynchronizationActive()) {
      return null;
    }
    // Another node has callbacks of its own.
    for (TransactionSynchronization each : getSynchronizations()) {
      if (each instanceof SpringCallbacks ours
          && transactions.find(ours.transaction::equals).isPresent()) {
        return ours.transaction;
      }
    }
    if (!adopt) {
      return null;
    }
    var adopted = new SpringCallbacks(transactions.begin(new Object(), () -> null));
    registerSynchronization(adopted);
    adopted.registerLast();
    return adopted.transaction;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void beforeCompletion() {
    registerLast();
  }

  /** Among synchronizations of the lowest precedence, the last to register runs last. */
  private void registerLast() {
    last = new Last();
    registerSynchronization(last);
  }

  @Override
  public void afterCommit() {
    transaction.completing();
  }

  @Override
  public void afterCompletion(int status) {
    transaction.completed();
  }

  private final class Last implements TransactionSynchronization {

    /**
     * Checks the commit of an adopted transaction. Any other has no {@code Last} yet, and is
     * checked by its manager's listener.
     */
    @Override
    public void beforeCommit(boolean readOnly) {
      transaction.beforeCommit(readOnly);
    }

    @Override
    public void afterCompletion(int status) {
      if (equals(last)) {
        transaction.end(Outcome.of(status));
      }
    }
  }
}
