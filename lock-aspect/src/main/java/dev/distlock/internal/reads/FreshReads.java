package dev.distlock.internal.reads;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;

import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.transaction.ThreadTransactions;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;

/**
 * Two things can answer a read with what was true before the lock. A {@link SessionCache} is
 * refreshed. A {@link Snapshot} cannot be, so work that reads from an old one must fail.
 */
public record FreshReads(
    List<SessionCache> caches, ThreadTransactions transactions, BeanFactory beans)
    implements ReadGuard {

  @Override
  public Check keyAcquired(String key, @Nullable Invocation invocation) {
    List<Connection> unbound = transactions.unboundConnections();
    if (getResourceMap().isEmpty() && unbound.isEmpty()) {
      return Check.NONE;
    }
    MethodTransaction method = MethodTransaction.of(invocation, beans);
    List<Object> resources = new ArrayList<>(getResourceMap().values());
    resources.removeIf(method::suspends);

    var reads = new LockedReads(key, method);
    if (isActualTransactionActive()
        && isSynchronizationActive()
        && !isCurrentTransactionReadOnly()) {
      for (Object resource : resources) {
        if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
          reads.use(holder.getConnection(), method.joins(holder));
        }
      }
    }
    unbound.forEach(connection -> reads.use(connection, false));
    resources.forEach(resource -> caches.forEach(cache -> cache.keyAcquired(resource, reads)));
    return reads.watch();
  }
}
