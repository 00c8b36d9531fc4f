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
record JtaTransactions(JtaTransactionManager bean, ThreadTransactions transactions)
    implements ThreadTransactions.Mechanism {

  @Nullable Transaction current() {
    TransactionManager manager = bean.getTransactionManager();
    try {
      return manager == null ? null : manager.getTransaction();
    } catch (SystemException e) {
      throw new TransactionSystemException("JTA could not name the thread's transaction", e);
    }
  }

  @Override
  public boolean discover() {
    Transaction jta = current();
    if (jta != null && transactions.all().stream().noneMatch(known -> known.uses(jta))) {
      OpenTransaction transaction = transactions.begin(jta, this::current);
      try {
        jta.registerSynchronization(new Callbacks(transactions, transaction));
      } catch (RollbackException | IllegalStateException willCommitNothingMore) {
        transactions.end(transaction, Outcome.ROLLED_BACK);
      } catch (SystemException e) {
        transactions.end(transaction, Outcome.ROLLED_BACK);
        throw new TransactionSystemException("JTA could not keep a lock until the commit", e);
      }
    }
    return jta != null;
  }

  private record Callbacks(ThreadTransactions transactions, OpenTransaction transaction)
      implements Synchronization {

    /** JTA calls this only before a commit, and rolls back if it throws. */
    @Override
    public void beforeCompletion() {
      transaction.beforeCommit(false);
      transaction.completing();
    }

    @Override
    public void afterCompletion(int status) {
      transactions.end(
          transaction,
          switch (status) {
            case Status.STATUS_COMMITTED -> Outcome.COMMITTED;
            case Status.STATUS_ROLLEDBACK -> Outcome.ROLLED_BACK;
            default -> Outcome.UNKNOWN;
          });
    }
  }
}
