package dev.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.Commit.Outcome;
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
import org.springframework.transaction.support.ResourceTransactionManager;

/** Has every blocking transaction manager bean report the begin and commit of its transactions. */
public final class SpringManagers implements BeanPostProcessor, PriorityOrdered {

  private final ThreadTransactions transactions;

  public SpringManagers(ThreadTransactions transactions) {
    this.transactions = transactions;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof PlatformTransactionManager
        && bean instanceof ConfigurableTransactionManager manager) {
      var listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
      listeners.add(new Listener(boundResourceOf(bean)));
      manager.setTransactionExecutionListeners(listeners);
    }
    return bean;
  }

  /** Returns what tells which of the manager's transactions the thread is in, if any. */
  private Supplier<@Nullable Object> boundResourceOf(Object manager) {
    if (manager instanceof JtaTransactionManager jta) {
      var followed = new JtaTransactions(jta, transactions);
      transactions.alsoLookIn(followed);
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

  private final class Listener implements TransactionExecutionListener {

    private final Supplier<@Nullable Object> boundResource;

    Listener(Supplier<@Nullable Object> boundResource) {
      this.boundResource = boundResource;
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
      if (failure == null && execution.isNewTransaction()) {
        OpenTransaction transaction = transactions.begin(execution, boundResource);
        if (isSynchronizationActive()) {
          registerSynchronization(new SpringCallbacks(transaction));
        }
      }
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
      return transactions.find(open -> open.id().equals(execution));
    }
  }
}
