package dev.distlock.internal.reads;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;

import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.reads.StaleReadCheck.Watch;
import dev.distlock.internal.transaction.ThreadTransactions;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.IdentityHashMap;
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
    resources.removeAll(method.suspended());

    var snapshots = new IdentityHashMap<Connection, Snapshot>();
    boolean mayWrite =
        isActualTransactionActive() && isSynchronizationActive() && !isCurrentTransactionReadOnly();
    for (Object each : resources) {
      if (mayWrite && each instanceof ConnectionHolder held && held.getConnectionHandle() != null) {
        Connection connection = held.getConnection();
        Snapshot snapshot = snapshots.computeIfAbsent(connection, Snapshot::of);
        // A method that joins the transaction means to use the database.
        if (snapshot == Snapshot.TAKEN
            && method.joined().contains(held)
            && !Snapshot.onlyRefreshHasRead(connection)) {
          throw StaleReadCheck.refusal(key);
        }
      }
    }
    unbound.forEach(connection -> snapshots.computeIfAbsent(connection, Snapshot::of));

    List<Watch> watches = new ArrayList<>();
    var reads = new LockedReads(key, method, snapshots, watches);
    resources.forEach(resource -> caches.forEach(cache -> cache.keyAcquired(resource, reads)));
    snapshots.values().removeIf(snapshot -> snapshot != Snapshot.TAKEN);
    snapshots.keySet().forEach(connection -> watches.add(new StatementWatch(connection)));
    return watches.isEmpty() ? Check.NONE : new StaleReadCheck(key, watches);
  }
}
