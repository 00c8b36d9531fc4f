package dev.distlock.internal.reads;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getCurrentTransactionIsolationLevel;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.Text;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.call.TakenKey;
import dev.distlock.internal.transaction.ThreadTransactions;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/**
 * Two things can answer a read under the lock with what was true before it. One is a {@link
 * MySqlSnapshot}, for which the call is refused. The other is a {@link DataSession}'s memory, which
 * that session is told to distrust.
 */
public final class FreshReads implements ReadGuard {

  private static final Log LOG = LogFactory.getLog(FreshReads.class);

  private final List<DataLibrary> libraries;
  private final ThreadTransactions transactions;
  private final BeanFactory beans;
  private final AtomicBoolean warnedOfLeftoverSnapshot = new AtomicBoolean();

  public FreshReads(
      List<DataLibrary> libraries, ThreadTransactions transactions, BeanFactory beans) {
    this.libraries = libraries;
    this.transactions = transactions;
    this.beans = beans;
  }

  @Override
  public void keyTaken(TakenKey key) {
    List<Connection> unbound = transactions.unboundConnections();
    if (getResourceMap().isEmpty() && unbound.isEmpty()) {
      return;
    }
    Suspension suspension = Suspension.by(key.invocation(), beans);
    List<DataSession> sessions = sessionsOfTheBody(suspension);
    if (suspension == null) {
      refuseOldSnapshot(key, sessions, unbound);
    }
    for (DataSession session : sessions) {
      session.distrustEarlierReads(key);
      if (hasLeftoverSnapshot(session)) {
        session.distrustLaterReads(key);
        warnOfLeftoverSnapshot(key);
      }
    }
  }

  private List<DataSession> sessionsOfTheBody(@Nullable Suspension suspension) {
    List<DataSession> sessions = new ArrayList<>();
    for (Object resource : getResourceMap().values()) {
      for (DataLibrary library : libraries) {
        DataSession session = library.sessionIn(resource);
        if (session != null
            && !(suspension != null && session.isInTransaction() && suspension.hides(resource))) {
          sessions.add(session);
        }
      }
    }
    return sessions;
  }

  private static void refuseOldSnapshot(
      TakenKey key, List<DataSession> sessions, List<Connection> unbound) {
    List<Connection> writing = new ArrayList<>(unbound);
    // Null stands for the pool's level, which only the server knows.
    Integer isolation = getCurrentTransactionIsolationLevel();
    if (isActualTransactionActive()
        && !isCurrentTransactionReadOnly()
        && (isolation == null || isolation == Connection.TRANSACTION_REPEATABLE_READ)) {
      for (DataSession session : sessions) {
        Connection connection = session.connection();
        if (connection != null && session.isInTransaction()) {
          writing.add(connection);
        }
      }
    }
    if (writing.stream().anyMatch(MySqlSnapshot::isTakenInTransaction)) {
      throw new DistributedLockException(
          key.key(),
          "was taken in a REPEATABLE READ transaction that had already used the database, so reads"
              + " under the lock can miss what the previous holder wrote. Take the lock outside the"
              + " transaction, or use isolation READ_COMMITTED. If the locked code reads nothing,"
              + " or only with SELECT ... FOR UPDATE, set freshReads = false",
          null);
    }
  }

  private static boolean hasLeftoverSnapshot(DataSession session) {
    Connection connection = session.connection();
    return connection != null && !session.isInTransaction() && MySqlSnapshot.isLeftOver(connection);
  }

  private void warnOfLeftoverSnapshot(TakenKey key) {
    if (warnedOfLeftoverSnapshot.compareAndSet(false, true)) {
      LOG.warn(
          ("Lock %s was taken by %s after a query outside any transaction. The pool has auto-commit"
                  + " off, so that query fixed a REPEATABLE READ snapshot, and reads under the lock"
                  + " can miss what the previous holder wrote, even with em.refresh. Set the pool's"
                  + " isolation to READ_COMMITTED. This is logged once")
              .formatted(Text.quote(key.key()), key.method()));
    }
  }
}
