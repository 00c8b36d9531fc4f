package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.ReentrantHold;
import dev.distlock.internal.call.TransactionHolds;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * Guards the commits made inside locked methods: each is confirmed with the store first, and is not
 * interrupted. It adds itself to every blocking transaction manager bean.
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
      List<LockedCall> calls = runningCalls();
      if (calls.isEmpty()) {
        return;
      }
      Set<ReentrantHold> keys = new LinkedHashSet<>();
      for (LockedCall call : calls) {
        call.losses.commitBegan(transaction);
        keys.addAll(call.held());
      }
      ReentrantHold.confirm(keys).join();
      ReentrantHold.refuseCommitIfLost(
          keys,
          () -> calls.get(0).losses.isOwn(transaction.getTransactionName()) && !threw(transaction));
    }

    /** Covers what came after the transaction's own check: other before-commit callbacks. */
    private void guardTransactionHolds() {
      TransactionHolds retained = transactions.keysIfAny();
      if (retained != null) {
        retained.confirm().join();
        retained.refuseCommitIfLost();
      }
    }

    /** Spring also commits after a checked exception. Only then is the status still current. */
    private static boolean threw(TransactionExecution transaction) {
      try {
        return transaction.equals(TransactionAspectSupport.currentTransactionStatus());
      } catch (NoTransactionException returned) {
        return false;
      }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
      boolean wrote = failure == null && !transaction.isReadOnly();
      for (LockedCall call : runningCalls()) {
        call.losses.commitEnded(transaction, transaction.getTransactionName(), wrote);
      }
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
      runningCalls().forEach(call -> call.rolledBack(transaction));
    }

    /** Innermost first. */
    private List<LockedCall> runningCalls() {
      List<LockedCall> calls = new ArrayList<>(0);
      for (LockedCall call = stack.current(); call != null; call = call.parent) {
        if (call.isRunning()) {
          calls.add(call);
        }
      }
      return calls;
    }
  }
}
