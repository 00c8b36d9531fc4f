package dev.distlock.internal.transaction;

import dev.distlock.internal.call.Commit.Outcome;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.jta.JtaTransactionManager;

/** Finds a JTA transaction that Spring did not begin. Loaded only where JTA is in use. */
final class JtaTransactions {

  private final JtaTransactionManager bean;
  private final ThreadTransactions transactions;

  JtaTransactions(JtaTransactionManager bean, ThreadTransactions transactions) {
    this.bean = bean;
    this.transactions = transactions;
  }

  @Nullable Transaction current() {
    TransactionManager manager = bean.getTransactionManager();
    try {
      return manager == null ? null : manager.getTransaction();
    } catch (SystemException e) {
      throw new TransactionSystemException("JTA could not name the thread's transaction", e);
    }
  }

  /** Makes the JTA transaction on this thread known, if need be. Returns whether there is one. */
  boolean discover() {
    Transaction jta = current();
    if (jta != null && transactions.find(known -> known.runsOn(jta)).isEmpty()) {
      OpenTransaction transaction = transactions.begin(jta, this::current);
      try {
        jta.registerSynchronization(new Callbacks(transaction));
      } catch (RollbackException | IllegalStateException willCommitNothingMore) {
        transaction.end(Outcome.ROLLED_BACK);
      } catch (SystemException e) {
        transaction.end(Outcome.ROLLED_BACK);
        throw new TransactionSystemException("JTA could not keep a lock until the commit", e);
      }
    }
    return jta != null;
  }

  private static final class Callbacks implements Synchronization {

    private final OpenTransaction transaction;

    Callbacks(OpenTransaction transaction) {
      this.transaction = transaction;
    }

    /** JTA calls this only before a commit, and rolls back if it throws. */
    @Override
    public void beforeCompletion() {
      transaction.beforeCommit(false);
      transaction.completing();
    }

    @Override
    public void afterCompletion(int status) {
      transaction.end(
          switch (status) {
            case Status.STATUS_COMMITTED -> Outcome.COMMITTED;
            case Status.STATUS_ROLLEDBACK -> Outcome.ROLLED_BACK;
            default -> Outcome.UNKNOWN;
          });
    }
  }
}
