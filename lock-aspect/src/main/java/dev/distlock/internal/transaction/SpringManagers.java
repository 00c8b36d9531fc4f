package dev.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.LockedCall;
import java.util.ArrayList;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.ResourceTransactionManager;

/** Has every blocking transaction manager bean report the begin and commit of its transactions. */
public record SpringManagers(ThreadTransactions transactions)
    implements BeanPostProcessor, PriorityOrdered {

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof PlatformTransactionManager
        && bean instanceof ConfigurableTransactionManager manager) {
      var listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
      listeners.add(new Listener(transactions, manager, boundResourceOf(bean)));
      manager.setTransactionExecutionListeners(listeners);
    } else if (bean instanceof PlatformTransactionManager) {
      transactions.mayDelegate = true;
    }
    return bean;
  }

  private Supplier<@Nullable Object> boundResourceOf(Object manager) {
    if (manager instanceof JtaTransactionManager jta) {
      var followed = new JtaTransactions(jta, transactions);
      transactions.jta.add(followed);
      return followed::current;
    }
    return manager instanceof ResourceTransactionManager local
        ? () -> getResource(local.getResourceFactory())
        : () -> null;
  }

  /** Early, to reach a manager that another post-processor depends on. */
  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  private record Listener(
      ThreadTransactions transactions,
      ConfigurableTransactionManager manager,
      Supplier<@Nullable Object> boundResource)
      implements TransactionExecutionListener {

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
      if (failure == null && execution.isNewTransaction()) {
        OpenTransaction transaction = transactions.begin(execution, boundResource);
        if (isSynchronizationActive()) {
          registerSynchronization(new SpringCallbacks(transaction, mayEndWith(execution)));
        }
      }
    }

    /**
     * Returns the call whose own transaction this may be, if its commit is followed by no other
     * listener, no caller's callbacks, and no clean-up of the application's own manager.
     */
    private @Nullable LockedCall mayEndWith(TransactionExecution execution) {
      LockedCall call = transactions.stack.ofInnermostMethod();
      boolean nothingFollows =
          !transactions.mayDelegate
              && manager.getClass().getName().startsWith("org.springframework.")
              && manager.getTransactionExecutionListeners().size() == 1
              && execution instanceof DefaultTransactionStatus status
              && status.getSuspendedResources() == null;
      return nothingFollows && call != null && call.losses.isBodyRunning() ? call : null;
    }

    /** Comes after every before-commit callback, and so covers the locks that those take. */
    @Override
    public void beforeCommit(TransactionExecution execution) {
      find(execution).ifPresent(open -> open.beforeCommit(execution.isReadOnly()));
    }

    /** Only a manager that runs no synchronizations, as Kafka's, has a transaction left to end. */
    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
      Outcome outcome = failure == null ? Outcome.COMMITTED : Outcome.UNKNOWN;
      find(execution).ifPresent(open -> open.end(outcome));
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
      find(execution).ifPresent(open -> open.end(Outcome.ROLLED_BACK));
    }

    private Optional<OpenTransaction> find(TransactionExecution execution) {
      return transactions.all().stream().filter(open -> open.id.equals(execution)).findFirst();
    }
  }
}
