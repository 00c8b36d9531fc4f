package dev.distlock.internal.reads.hibernate;

import dev.distlock.internal.reads.MySqlSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.hibernate.JDBCException;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.binder.internal.TenantIdBinder;
import org.hibernate.dialect.PostgreSQLDialect;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.event.spi.EventSource;
import org.hibernate.exception.SQLGrammarException;
import org.hibernate.generator.internal.TenantIdGeneration;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.query.QueryProducer;
import org.hibernate.type.BasicType;
import org.hibernate.type.ManyToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the database holds for loaded entities of one type. It selects attributes, since the
 * session would answer a query for the entities with those it has. A result of null means that the
 * rows cannot be read.
 */
final class StoredRows {

  static final Set<String> TENANT_FILTER = Set.of(TenantIdBinder.FILTER_NAME);

  /** SQL Server takes the fewest, 2,100. */
  private static final int MAX_PARAMETERS = 2000;

  private static final String TRANSACTION_ABORTED = "25P02";

  private final EventSource session;
  private final Map<String, Boolean> working;
  private final EntityPersister persister;

  StoredRows(ContextRefresh context, EntityPersister persister) {
    this.persister = persister;
    session = context.session;
    working = context.workingQueries;
  }

  /**
   * Returns a row of values for each entity that is still visible. A reference is given by its id.
   * A value that is not known is {@link LoadedEntity#UNFETCHED}.
   */
  @Nullable Map<LoadedEntity, List<Object[]>> values(
      List<LoadedEntity> entities, List<EntityAttribute> attributes) {
    var selections = new StringBuilder();
    var joins = new StringBuilder();
    for (int i = 0; i < attributes.size(); i++) {
      String path = "e." + attributes.get(i).path();
      if (isPlainForeignKey(attributes.get(i).type())) {
        // fk() has the wrong type for a generic id, and id() may join, which would drop the row.
        selections.append(
            ", (select id(n.%s) from %s n where n = e)"
                .formatted(attributes.get(i).path(), persister.getEntityName()));
      } else if (attributes.get(i).type().isEntityType()) {
        selections.append(", id(j%d)".formatted(i));
        joins.append(" left join %s j%d".formatted(path, i));
      } else {
        selections.append(", ").append(path);
      }
    }
    return select(selections.toString(), joins.toString(), entities, true);
  }

  private boolean isPlainForeignKey(Type type) {
    return type instanceof ManyToOneType reference
        && reference.isReferenceToPrimaryKey()
        && !new Values(session).idType(reference).isComponentType();
  }

  /** Returns the plain values of a row that a {@code @SQLRestriction} hides; null if it is gone. */
  @Nullable Object @Nullable [] hiddenRow(LoadedEntity entity, List<EntityAttribute> attributes) {
    Object[] state =
        persister.hasWhereRestrictions()
            ? persister.getDatabaseSnapshot(entity.entry.getId(), session)
            : null;
    // Hibernate 6 reads that with no regard for the tenant.
    for (int i = 0; state != null && i < state.length; i++) {
      if (persister.getAttributeMapping(i).getGenerator() instanceof TenantIdGeneration
          && !Objects.equals(state[i], entity.entry.getLoadedState()[i])) {
        return null;
      }
    }
    return state == null
        ? null
        : attributes.stream()
            .map(
                each ->
                    each.parent() == null && isPlain(each.type())
                        ? state[each.index()]
                        : LoadedEntity.UNFETCHED)
            .toArray();
  }

  private boolean isPlain(Type type) {
    return type instanceof BasicType || isPlainForeignKey(type);
  }

  /** Returns the element and any index of each row of a collection, or one empty row. */
  @Nullable Map<LoadedEntity, List<Object[]>> elements(
      List<LoadedEntity> owners, EntityAttribute collection, CollectionPersister role) {
    int base = role.getAttributeMapping().getIndexMetadata().getListIndexBase();
    String index = !role.hasIndex() ? "" : base > 0 ? ", index(c) - " + base : ", index(c)";
    return select(", c" + index, " left join e." + collection.path() + " c", owners, false);
  }

  private @Nullable Map<LoadedEntity, List<Object[]>> select(
      String selections, String joins, List<LoadedEntity> entities, boolean mayLackTable) {
    String hql =
        "select id(e)%s from %s e%s where id(e) in :ids"
            .formatted(selections, persister.getEntityName(), joins);
    try {
      if (entities.isEmpty() || (mayLackTable && !works(hql, entities.get(0)))) {
        return null;
      }
      int batch = MAX_PARAMETERS / persister.getIdentifierMapping().getJdbcTypeCount();
      Map<LoadedEntity, List<Object[]>> rows = new HashMap<>();
      for (int from = 0; from < entities.size(); from += batch) {
        rows.putAll(select(hql, entities.subList(from, Math.min(from + batch, entities.size()))));
      }
      return rows;
    } catch (JDBCException e) {
      // The locked method cannot read through such a connection either.
      if (TRANSACTION_ABORTED.equals(e.getSQLState())
          || MySqlSession.isStreaming(e.getSQLException())) {
        return null;
      }
      throw e;
    }
  }

  /** An entity that only a native query returns may have no table. */
  private boolean works(String hql, LoadedEntity sample) {
    if (!working.containsKey(hql)) {
      working.put(hql, session.doReturningWork(connection -> tryOut(hql, sample, connection)));
    }
    return Boolean.TRUE.equals(working.get(hql));
  }

  /** A failure in the caller's session, or on PostgreSQL at all, would doom its transaction. */
  private boolean tryOut(String hql, LoadedEntity sample, Connection connection)
      throws SQLException {
    boolean aborts =
        session.getJdbcServices().getDialect() instanceof PostgreSQLDialect
            && !session.getTransactionCoordinator().getTransactionCoordinatorBuilder().isJta();
    Savepoint savepoint = aborts ? connection.setSavepoint() : null;
    SessionFactory factory = session.getFactory();
    try (Session trial =
        factory
            .withOptions()
            .connection(connection)
            .autoJoinTransactions(false)
            .tenantIdentifier(session.getTenantIdentifierValue())
            .openSession()) {
      query(trial, hql, List.of(sample));
      return true;
    } catch (RuntimeException e) {
      if (e instanceof JDBCException && !(e instanceof SQLGrammarException)) {
        throw e;
      }
      LogFactory.getLog(StoredRows.class).warn("Locks will not refresh what this reads: " + hql, e);
      return false;
    } finally {
      if (savepoint != null) {
        connection.rollback(savepoint);
        connection.releaseSavepoint(savepoint);
      }
    }
  }

  /** A list would mark the transaction for rollback if the query failed. A stream does not. */
  private static List<Object[]> query(
      QueryProducer session, String hql, List<LoadedEntity> entities) {
    List<Object> ids = entities.stream().map(entity -> entity.entry.getId()).toList();
    try (Stream<Object[]> rows =
        session
            .createSelectionQuery(hql, Object[].class)
            .setParameter("ids", ids)
            .getResultStream()) {
      return rows.toList();
    }
  }

  private Map<LoadedEntity, List<Object[]>> select(String hql, List<LoadedEntity> entities) {
    Map<EntityKey, LoadedEntity> byId = new HashMap<>();
    entities.forEach(entity -> byId.put(entity.entry.getEntityKey(), entity));
    Map<LoadedEntity, List<Object[]>> rows = new HashMap<>();
    for (Object[] row : query(session, hql, entities)) {
      LoadedEntity entity =
          entities.size() == 1
              ? entities.get(0)
              : byId.get(session.generateEntityKey(row[0], persister));
      if (entity == null) {
        // The database spells an id its own way, as a padded CHAR, so only it can match them.
        entities.forEach(each -> rows.putAll(select(hql, List.of(each))));
        return rows;
      }
      rows.computeIfAbsent(entity, first -> new ArrayList<>(1))
          .add(Arrays.copyOfRange(row, 1, row.length));
    }
    return rows;
  }
}
