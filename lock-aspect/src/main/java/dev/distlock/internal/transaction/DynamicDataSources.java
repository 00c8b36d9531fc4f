package dev.distlock.internal.transaction;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationAdvisor;
import com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor;
import com.baomidou.dynamic.datasource.tx.ConnectionFactory;
import com.baomidou.dynamic.datasource.tx.ConnectionProxy;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import dev.distlock.internal.call.Commit.Outcome;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Follows the {@code @DSTransactional} transactions of baomidou's dynamic-datasource, by wrapping
 * its advice. Its own synchronizations will not do. They are not called after a commit that fails,
 * and while one is registered, an inner transaction does not call those of the application.
 */
public final class DynamicDataSources
    implements BeanPostProcessor, PriorityOrdered, DisposableBean {

  private final ThreadTransactions transactions;
  private final List<DynamicRoutingDataSource> routers = new CopyOnWriteArrayList<>();
  private final Runnable unregister;

  public DynamicDataSources(ThreadTransactions transactions) {
    this.transactions = transactions;
    unregister = transactions.addUnboundConnections(this::connections);
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof DynamicRoutingDataSource router) {
      routers.add(router);
    } else if (bean instanceof DynamicDataSourceAnnotationAdvisor original
        && original.getAdvice() instanceof DynamicLocalTransactionInterceptor advice) {
      MethodInterceptor followed = call -> new Body((ProxyMethodInvocation) call).runInside(advice);
      var advisor = new DefaultPointcutAdvisor(original.getPointcut(), followed);
      advisor.setOrder(original.getOrder());
      return advisor;
    }
    return bean;
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  /** A parent context may go on using the transactions. */
  @Override
  public void destroy() {
    unregister.run();
  }

  private List<Connection> connections() {
    String xid = TransactionContext.getXID();
    return xid == null
        ? List.of()
        : routers.stream()
            .flatMap(each -> Stream.of(each.getDataSources(), each.getGroupDataSources()))
            .flatMap(named -> named.keySet().stream())
            .map(name -> ConnectionFactory.getConnection(xid, name))
            .filter(Objects::nonNull)
            .map(ConnectionProxy::getConnection)
            .toList();
  }

  /** The advised method, which runs after its transaction has begun and before that commits. */
  private final class Body extends ReflectiveMethodInvocation {

    private final MethodInvocation rest;
    private final @Nullable String callersXid = TransactionContext.getXID();
    private @Nullable OpenTransaction transaction;
    private Outcome outcome = Outcome.ROLLED_BACK;

    Body(ProxyMethodInvocation rest) {
      super(
          rest.getProxy(), rest.getThis(), rest.getMethod(), rest.getArguments(), null, List.of());
      this.rest = rest;
    }

    @Nullable Object runInside(MethodInterceptor advice) throws Throwable {
      try {
        Object result = advice.invoke(this);
        outcome = Outcome.COMMITTED;
        return result;
      } finally {
        if (transaction != null) {
          transaction.end(outcome);
        }
      }
    }

    @Override
    public @Nullable Object proceed() throws Throwable {
      String xid = TransactionContext.getXID();
      if (xid == null || xid.equals(callersXid)) {
        return rest.proceed();
      }
      OpenTransaction begun = transactions.begin(xid, TransactionContext::getXID);
      transaction = begun;
      Object result;
      try {
        result = rest.proceed();
      } catch (Throwable thrown) {
        guardCommit(begun, thrown);
        throw thrown;
      }
      guardCommit(begun, null);
      outcome = Outcome.UNKNOWN;
      return result;
    }

    /** The annotation's rules may commit after any exception, so a refusal rolls back itself. */
    private void guardCommit(OpenTransaction begun, @Nullable Throwable thrown)
        throws SQLException {
      try {
        begun.beforeCommit(false);
      } catch (RuntimeException refusal) {
        for (Connection connection : connections()) {
          connection.rollback();
        }
        if (thrown == null) {
          throw refusal;
        }
        thrown.addSuppressed(refusal);
      } finally {
        begun.completing();
      }
    }
  }
}
