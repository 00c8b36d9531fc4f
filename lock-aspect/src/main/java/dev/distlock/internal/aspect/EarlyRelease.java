package dev.distlock.internal.aspect;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.transaction.OpenTransaction;
import dev.distlock.internal.transaction.SpringCallbacks;
import dev.distlock.internal.transaction.ThreadTransactions;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Saves a locked {@code @Transactional} method one round trip. After a commit, Spring resets the
 * connection, and the release can be on its way to Redis meanwhile.
 *
 * <p>The rule: <b>release at the commit only if none of the application's code can run between that
 * commit and the end of the call.</b> Such code would run without the key. It could be:
 *
 * <ol>
 *   <li>advice between the lock and the transaction;
 *   <li>the {@code resume} callbacks of a caller's transaction;
 *   <li>a transaction manager of the application's own, or its listener on one of Spring's;
 *   <li>a callback of this transaction. What that writes is committed only by the reset;
 *   <li>the rest of the work, if the body has returned a future.
 * </ol>
 *
 * <p>In every other case, and for a read-only transaction, the aspect releases as usual.
 */
public final class EarlyRelease implements BeanPostProcessor, PriorityOrdered {

  private final ThreadTransactions transactions;
  private final Set<PlatformTransactionManager> managers = new CopyOnWriteArraySet<>();

  public EarlyRelease(ThreadTransactions transactions) {
    this.transactions = transactions;
  }

  /** Adds a manager that a locked method may use. */
  public void add(PlatformTransactionManager manager) {
    managers.add(manager);
  }

  /** Call it as the body begins, inside any transaction of the method's. */
  void arrange(LockedCall call, MethodInvocation body) {
    if (!isActualTransactionActive()
        || !isSynchronizationActive()
        || call.isInCallersTransaction()
        || !onlyTheTransactionIsBetween(body)) {
      return;
    }
    transactions
        .newest()
        .filter(EarlyRelease::suspendedNothing)
        .ifPresent(own -> registerSynchronization(new AtCommit(call, own)));
  }

  private static boolean suspendedNothing(OpenTransaction transaction) {
    return transaction.id() instanceof DefaultTransactionStatus status
        && status.getSuspendedResources() == null;
  }

  /** Asks the proxy as it is now, since advice can be added at any time. */
  private static boolean onlyTheTransactionIsBetween(MethodInvocation body) {
    Advisor[] chain = ((Advised) ((ProxyMethodInvocation) body).getProxy()).getAdvisors();
    for (int i = 0; i + 2 < chain.length; i++) {
      if (chain[i] instanceof LockAdvisor) {
        return chain[i + 1].getAdvice().getClass() == TransactionInterceptor.class
            && chain[i + 2].getAdvice() instanceof BodyWatch;
      }
    }
    return false;
  }

  /**
   * Any manager counts, since one may pass its work to another and do more after that one's commit.
   */
  private boolean managersAreSpringsAlone() {
    for (PlatformTransactionManager manager : managers) {
      if (!manager.getClass().getName().startsWith("org.springframework.")
          || !(manager instanceof ConfigurableTransactionManager configurable)
          // The one listener is the library's.
          || configurable.getTransactionExecutionListeners().size() != 1) {
        return false;
      }
    }
    return true;
  }

  private final class AtCommit implements TransactionSynchronization {

    private final LockedCall call;
    private final OpenTransaction transaction;

    AtCommit(LockedCall call, OpenTransaction transaction) {
      this.call = call;
      this.transaction = transaction;
    }

    @Override
    public void afterCommit() {
      if (managersAreSpringsAlone() && hasNoOtherCallback()) {
        transaction.end(Commit.Outcome.COMMITTED);
        if (call.losses().isComplete()) {
          call.release(null);
        }
      }
    }

    private boolean hasNoOtherCallback() {
      return getSynchronizations().stream()
          .allMatch(each -> equals(each) || SpringCallbacks.isOurs(each));
    }
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof PlatformTransactionManager manager) {
      add(manager);
    }
    return bean;
  }

  /** Early, to see a manager that another post-processor depends on. */
  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
