package dev.distlock.internal.aspect;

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

  public CommitGuard(CallStack stack) {
    listener = new Listener(stack);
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

  private record Listener(CallStack stack) implements TransactionExecutionListener {

    @Override
    public void beforeCommit(TransactionExecution transaction) {
      if (transaction.isNewTransaction()) {
        guardRunningScopes(transaction);
        guardRetainedKeys();
      }
    }

    private void guardRunningScopes(TransactionExecution transaction) {
      List<LockScope> scopes = runningScopes();
      if (scopes.isEmpty()) {
        return;
      }
      Set<HeldKey> keys = new LinkedHashSet<>();
      for (LockScope scope : scopes) {
        scope.losses.commitBegan(transaction);
        keys.addAll(scope.held());
      }
      HeldKey.confirm(keys).join();
      HeldKey.refuseCommitIfLost(
          keys,
          () ->
              scopes.get(0).losses.isOwn(transaction.getTransactionName()) && !threw(transaction));
    }

    /** Covers what came after the transaction's own check: other before-commit callbacks. */
    private void guardRetainedKeys() {
      RetainedKeys retained = stack.transaction.keysIfAny();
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
      for (LockScope scope : runningScopes()) {
        scope.losses.commitEnded(transaction, transaction.getTransactionName(), wrote);
      }
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
      runningScopes().forEach(scope -> scope.rolledBack(transaction));
    }

    /** Innermost first. */
    private List<LockScope> runningScopes() {
      List<LockScope> scopes = new ArrayList<>(0);
      for (LockScope scope = stack.current(); scope != null; scope = scope.parent) {
        if (scope.isRunning()) {
          scopes.add(scope);
        }
      }
      return scopes;
    }
  }
}
