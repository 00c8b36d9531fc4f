package dev.distlock.internal.aspect;

import dev.distlock.LockLostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Guards the commits made inside locked methods: each is confirmed with the store first, and is not
 * interrupted. It adds itself to every blocking transaction manager bean.
 */
public final class CommitGuard implements BeanPostProcessor {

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

  private record Listener(CallStack stack) implements TransactionExecutionListener {

    @Override
    public void beforeCommit(TransactionExecution transaction) {
      List<LockScope> scopes = runningScopes();
      if (scopes.isEmpty() || !transaction.isNewTransaction()) {
        return;
      }
      Set<HeldKey> keys = new LinkedHashSet<>();
      for (LockScope scope : scopes) {
        scope.losses.commitBegan(transaction);
        keys.addAll(scope.held());
      }
      HeldKey.forAll(keys, key -> key.hold.confirm()).join();
      try {
        HeldKey.refuseCommitIfLost(
            keys, scopes.get(0).losses.isOwn(transaction.getTransactionName()));
      } catch (LockLostException lost) {
        scopes.forEach(scope -> scope.losses.commitRefused());
        throw lost;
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
      for (LockScope scope : runningScopes()) {
        scope.losses.commitEnded(transaction, transaction.getTransactionName(), wrote);
      }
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
