package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.TransactionHolds;
import java.util.ArrayList;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Guards the commits made inside locked methods and open handles: each is confirmed with the store
 * first, and is not interrupted. It adds itself to every blocking transaction manager bean.
 */
public final class CommitGuard implements BeanPostProcessor, PriorityOrdered {

  private final TransactionExecutionListener listener;

  public CommitGuard(CallStack stack, ThreadTransaction transactions) {
    listener = new Listener(stack, transactions);
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof PlatformTransactionManager
        && bean instanceof ConfigurableTransactionManager manager) {
      var listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
      listeners.add(listener);
      manager.setTransactionExecutionListeners(listeners);
    }
    return bean;
  }

  /** Early, to reach a manager that another post-processor depends on. */
  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  private record Listener(CallStack stack, ThreadTransaction transactions)
      implements TransactionExecutionListener {

    @Override
    public void beforeCommit(TransactionExecution transaction) {
      if (transaction.isNewTransaction()) {
        guardRunningCalls(transaction);
        guardTransactionHolds();
      }
    }

    private void guardRunningCalls(TransactionExecution transaction) {
      Set<LockedCall> calls = stack.guardingCommits();
      LockedCall.confirm(calls, transaction).join();
      calls.forEach(LockedCall::refuseCommitIfLost);
    }

    /** Covers what came after the transaction's own check: other before-commit callbacks. */
    private void guardTransactionHolds() {
      TransactionHolds retained = transactions.keysIfAny();
      if (retained != null) {
        retained.confirm().join();
        retained.refuseCommitIfLost();
      }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
      ended(transaction, failure == null && !transaction.isReadOnly());
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
      ended(transaction, false);
    }

    private void ended(TransactionExecution transaction, boolean wrote) {
      stack.guardingCommits().forEach(call -> call.losses.commitEnded(transaction, wrote));
    }
  }
}
