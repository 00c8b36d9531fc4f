package dev.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.LockedCall;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Follows a Spring transaction to its end, through a synchronization that runs first and another
 * that runs last. The keys are released after every other completion callback, since some of those
 * still write: a transactional {@code RedisTemplate} sends its {@code EXEC} there.
 */
final class SpringCallbacks implements TransactionSynchronization {

  private final OpenTransaction transaction;
  private final @Nullable LockedCall call;
  private @Nullable Last last;

  /** The call, if there is one, may be released as soon as the transaction has committed. */
  SpringCallbacks(OpenTransaction transaction, @Nullable LockedCall call) {
    this.call = call;
    this.transaction = transaction;
  }

  /**
   * Returns the transaction that Spring's synchronizations belong to now.
   *
   * @param adopt whether to start following one whose manager is not a bean
   */
  static @Nullable OpenTransaction innermost(ThreadTransactions owner, boolean adopt) {
    if (!isActualTransactionActive() || !isSynchronizationActive()) {
      return null;
    }
    // Another application context has callbacks of its own.
    for (TransactionSynchronization each : getSynchronizations()) {
      if (each instanceof SpringCallbacks ours && owner.all().contains(ours.transaction)) {
        return ours.transaction;
      }
    }
    if (!adopt) {
      return null;
    }
    var adopted = new SpringCallbacks(owner.begin(new Object(), () -> null), null);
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
    // The release can travel while Spring resets the connection, if ours are the only callbacks.
    // What another callback writes now is committed by that very reset.
    if (call != null && getSynchronizations().size() == 2) {
      transaction.end(Outcome.COMMITTED);
      call.releaseIfComplete();
    }
  }

  @Override
  public void afterCompletion(int status) {
    transaction.completing();
    transaction.keys.stopRetaining();
  }

  private final class Last implements TransactionSynchronization {

    /** Reaches only an adopted transaction: any other has no {@code Last} yet. */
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
