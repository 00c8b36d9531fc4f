package dev.distlock.internal.reads;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;

import dev.distlock.DistributedLockException;
import jakarta.persistence.PersistenceException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * The thread's persistence context, of a transaction or of open-in-view. All of it is refreshed at
 * once, because work can reach an entity through a plain reference, which nothing observes.
 *
 * <p>It uses only what Hibernate 6.6 and 7 have in common, down to the method signatures.
 */
public final class HibernateCache implements SessionCache {

  private final HibernateFinds finds = new HibernateFinds();

  @Override
  public void refresh(Object resource, String key) {
    SessionImplementor session = sessionOf(resource);
    if (session == null) {
      return;
    }
    Collection<List<LoadedEntity>> types = byType(session);
    Runnable reads = () -> types.forEach(type -> new EntityRefresh(session, key, type).run());
    try {
      if (isActualTransactionActive() || session.isTransactionInProgress()) {
        reads.run();
      } else if (!types.isEmpty()) {
        inOwnTransaction(session, reads);
      } else if (session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()) {
        session.doWork(HibernateCache::dropSnapshot);
      }
    } catch (PersistenceException | IllegalArgumentException e) {
      throw new DistributedLockException(
          key,
          "could not refresh the entities that were loaded before it. Load them under the lock, or"
              + " set freshReads = false",
          e);
    }
  }

  /** Open-in-view has none between calls, and PostgreSQL reads large objects only in one. */
  private static void inOwnTransaction(SessionImplementor session, Runnable reads) {
    boolean autoCommit = session.doReturningWork(Connection::getAutoCommit);
    session.doWork(connection -> restart(connection, false));
    try {
      reads.run();
    } finally {
      session.doWork(connection -> restart(connection, autoCommit));
    }
  }

  private static void restart(Connection connection, boolean autoCommit) throws SQLException {
    dropSnapshot(connection);
    connection.setAutoCommit(autoCommit);
  }

  /** Without auto-commit, a query between two transactions takes the snapshot for the second. */
  private static void dropSnapshot(Connection connection) throws SQLException {
    if (!connection.getAutoCommit()) {
      connection.rollback();
    }
  }

  @Override
  public BooleanSupplier watch(Object resource) {
    SessionImplementor session = sessionOf(resource);
    if (session == null) {
      return () -> false;
    }
    List<BooleanSupplier> uses = new ArrayList<>();
    uses.add(finds.watch(session));
    for (List<LoadedEntity> type : byType(session)) {
      List<EntityAttribute> attributes = EntityAttribute.allOf(type.get(0).persister());
      type.forEach(entity -> uses.add(entity.watch(attributes)));
    }
    return () -> uses.stream().anyMatch(BooleanSupplier::getAsBoolean);
  }

  private static Collection<List<LoadedEntity>> byType(SessionImplementor session) {
    return LoadedEntity.allIn(session).stream()
        .collect(groupingBy(LoadedEntity::persister, LinkedHashMap::new, toList()))
        .values();
  }

  /** An entity listener that takes a lock must not change what the flush is writing. */
  private static @Nullable SessionImplementor sessionOf(Object resource) {
    return resource instanceof EntityManagerHolder holder
            && holder.getEntityManager().isOpen()
            && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
            && !session.getPersistenceContextInternal().isFlushing()
        ? session
        : null;
  }
}
