package dev.distlock.internal.reads.hibernate;

import static org.springframework.beans.factory.BeanFactoryUtils.beansOfTypeIncludingAncestors;

import dev.distlock.internal.reads.LockedReads;
import dev.distlock.internal.reads.SessionCache;
import dev.distlock.internal.reads.Snapshot;
import dev.distlock.internal.reads.StaleReadCheck;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.IdentityHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.hibernate.dialect.MySQLDialect;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.spi.EventSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * Decides when the thread's persistence context, of a transaction or of open-in-view, is refreshed.
 */
public record HibernateCache(ListableBeanFactory beans)
    implements SessionCache, SmartInitializingSingleton {

  @Override
  public void afterSingletonsInstantiated() {
    for (Object bean : beansOfTypeIncludingAncestors(beans, EntityManagerFactory.class).values()) {
      Object own =
          bean instanceof EntityManagerFactoryInfo info
              ? info.getNativeEntityManagerFactory()
              : bean;
      if (own instanceof SessionFactoryImplementor factory) {
        HibernateEvents.listenTo(factory);
      }
    }
  }

  @Override
  public void keyAcquired(Object resource, LockedReads reads) {
    // A listener that takes a lock during a flush must not change what the flush is writing. A
    // read-only transaction may be reading from a replica that is behind the context.
    if (!(resource instanceof EntityManagerHolder holder)
        || !holder.getEntityManager().isOpen()
        || !(holder.getEntityManager().getDelegate() instanceof EventSource session)
        || session.getPersistenceContextInternal().isFlushing()
        || reads.method().readOnly()) {
      return;
    }
    HibernateEvents.listenTo(session.getFactory());
    var link = session.getJdbcCoordinator().getLogicalConnection();
    Connection connection = link.isPhysicallyConnected() ? link.getPhysicalConnection() : null;
    Snapshot snapshot = reads.snapshots().getOrDefault(connection, Snapshot.NONE);
    if (!session.isTransactionInProgress()) {
      betweenTransactions(session, reads.key());
    } else if (snapshot == Snapshot.TAKEN) {
      reads.watches().add(watch(session));
    } else if (snapshot == Snapshot.NONE) {
      ContextRefresh.run(session, reads.key());
    } else if (!reads.method().joined().contains(holder)) {
      // A read now would take the snapshot, and hide what the method commits in REQUIRES_NEW.
      SessionNotes.of(session).postponed = () -> ContextRefresh.run(session, reads.key());
    } else if (ContextRefresh.run(session, reads.key())) {
      Snapshot.takenByRefresh(link.getPhysicalConnection());
    }
  }

  /**
   * Reads in a transaction of its own: proxies send that to the primary, and PostgreSQL reads large
   * objects only in one. A connection that the session did not have is given back.
   */
  private static void betweenTransactions(EventSource session, String key) {
    boolean connected = session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
    if (!connected && LoadedEntity.allIn(session).isEmpty()) {
      return;
    }
    try {
      session.doWork(connection -> inOwnTransaction(connection, session, key));
    } finally {
      if (!connected) {
        session.getJdbcCoordinator().afterTransaction();
      }
    }
  }

  private static void inOwnTransaction(Connection connection, EventSource session, String key)
      throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    // Without auto-commit, a query between two transactions takes the snapshot for the second.
    boolean leavesSnapshot =
        !autoCommit && session.getJdbcServices().getDialect() instanceof MySQLDialect;
    if (leavesSnapshot) {
      connection.commit();
    }
    connection.setAutoCommit(false);
    try {
      ContextRefresh.run(session, key);
    } finally {
      if (leavesSnapshot) {
        connection.commit();
      }
      connection.setAutoCommit(autoCommit);
    }
  }

  /** The context answers a {@code find} by itself, and a changed entity was read at some time. */
  private static StaleReadCheck.Watch watch(EventSource session) {
    SessionNotes notes = SessionNotes.of(session);
    int finds = notes.finds;
    var changes = new IdentityHashMap<Object, BooleanSupplier>();
    unprotected(session).forEach(entity -> changes.put(entity.instance, entity.watch()));
    return new StaleReadCheck.Watch() {
      @Override
      public boolean hasRead() {
        return notes.finds != finds
            || changes.values().stream().anyMatch(BooleanSupplier::getAsBoolean);
      }

      @Override
      public boolean hasOverwritten() {
        return unprotected(session)
            .map(entity -> changes.getOrDefault(entity.instance, entity::hasPendingChange))
            .anyMatch(BooleanSupplier::getAsBoolean);
      }
    };
  }

  /** Returns the entities that a stale write could overwrite without the database objecting. */
  private static Stream<LoadedEntity> unprotected(EventSource session) {
    return LoadedEntity.allIn(session).stream()
        .filter(entity -> !entity.isOptimistic() && !entity.isOwnRow());
  }
}
