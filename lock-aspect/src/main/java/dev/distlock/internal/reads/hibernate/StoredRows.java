package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.LoadedEntity.UNFETCHED;
import static java.util.stream.Collectors.groupingBy;

import dev.distlock.internal.reads.MySqlSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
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
import org.hibernate.type.EntityType;
import org.hibernate.type.ManyToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the database holds for loaded entities of one type. It selects attributes, since the
 * session would answer a query for the entities with those it has. A result has each entity's rows,
 * in the order of the entities, and is empty if they cannot be read.
 */
record StoredRows(EventSource session, EntityPersister persister) {

  static final Set<String> TENANT_FILTER = Set.of(TenantIdBinder.FILTER_NAME);

  /** For each type's queries so far, whether the database takes them. */
  private static final Map<EntityPersister, Map<String, Boolean>> WORKING =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** SQL Server takes the fewest, 2,100. */
  private static final int MAX_PARAMETERS = 2000;

  private static final String TRANSACTION_ABORTED = "25P02";

  /**
   * Returns a row of values for each entity that is still visible. A reference is given by its id.
   * A value that is not known is {@link LoadedEntity#UNFETCHED}.
   */
  Map<LoadedEntity, List<Object[]>> values(
      List<LoadedEntity> entities, List<EntityAttribute> attributes) {
    var selections = new StringBuilder();
    var joins = new StringBuilder();
    for (int i = 0; i < attributes.size(); i++) {
      String path = attributes.get(i).path();
      Type type = attributes.get(i).type();
      if (type instanceof EntityType reference && isPlainForeignKey(type)) {
        // fk() has the wrong type for a generic id, and id() may join, which would drop the row.
        // treat() names the target where the attribute's type is a type variable.
        selections.append(
            "(select id(treat(n.%s as %s)) from %s n where n = e), "
                .formatted(path, reference.getAssociatedEntityName(), persister.getEntityName()));
      } else if (type.isEntityType()) {
        selections.append("id(j%s), ".formatted(i));
        joins.append(" left join e.%s j%s".formatted(path, i));
      } else {
        selections.append("e.%s, ".formatted(path));
      }
    }
    return select(selections.toString(), joins.toString(), entities, true);
  }

  /** Whether a reference has a foreign key, even if a join cannot find its target. */
  boolean hasKey(LoadedEntity entity, EntityAttribute attribute) {
    String test = "case when fk(e.%s) is null then 0 else 1 end, ".formatted(attribute.path());
    return attribute.type() instanceof ManyToOneType
        && select(test, "", List.of(entity), true).getOrDefault(entity, List.of()).stream()
            .anyMatch(row -> row[0].equals(1));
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
        : attributes.stream().map(it -> isPlain(it) ? state[it.index()] : UNFETCHED).toArray();
  }

  private boolean isPlain(EntityAttribute attribute) {
    Type type = attribute.type();
    return attribute.parent() == null && (type instanceof BasicType || isPlainForeignKey(type));
  }

  /** Returns the element and any index of each row of a collection, or one empty row. */
  Map<LoadedEntity, List<Object[]>> elements(
      List<LoadedEntity> owners, EntityAttribute collection, CollectionPersister role) {
    int base = role.getAttributeMapping().getIndexMetadata().getListIndexBase();
    String index = base > 0 ? "index(c) - " + base + ", " : "index(c), ";
    String selections = role.hasIndex() ? "c, " + index : "c, ";
    return select(selections, " left join e." + collection.path() + " c", owners, false);
  }

  /** Each row ends with the entity's id. */
  private Map<LoadedEntity, List<Object[]>> select(
      String selections, String joins, List<LoadedEntity> entities, boolean mayFail) {
    String hql =
        "select %sid(e) from %s e%s where id(e) in :ids"
            .formatted(selections, persister.getEntityName(), joins);
    try {
      boolean readable = !entities.isEmpty() && (!mayFail || works(hql, entities.get(0)));
      return readable ? inBatches(hql, entities) : Map.of();
    } catch (JDBCException e) {
      // The locked method cannot read through such a connection either.
      if (TRANSACTION_ABORTED.equals(e.getSQLState())
          || MySqlSession.isStreaming(e.getSQLException())) {
        return Map.of();
      }
      throw e;
    }
  }

  private Map<LoadedEntity, List<Object[]>> inBatches(String hql, List<LoadedEntity> entities) {
    Map<LoadedEntity, List<Object[]>> rows = new LinkedHashMap<>();
    int size = MAX_PARAMETERS / persister.getIdentifierMapping().getJdbcTypeCount();
    for (int from = 0; from < entities.size(); from += size) {
      List<LoadedEntity> batch = entities.subList(from, Math.min(from + size, entities.size()));
      Map<EntityKey, List<Object[]>> byId =
          query(session, hql, batch).stream()
              .collect(
                  groupingBy(row -> session.generateEntityKey(row[row.length - 1], persister)));
      for (LoadedEntity entity : batch) {
        // The database may spell an id its own way, as a padded CHAR. Then only it can match them.
        List<Object[]> found = byId.get(entity.entry.getEntityKey());
        rows.put(entity, found != null ? found : query(session, hql, List.of(entity)));
      }
    }
    return rows;
  }

  /** An entity that only a native query returns may have no table. */
  private boolean works(String hql, LoadedEntity sample) {
    var known = WORKING.computeIfAbsent(persister, type -> new ConcurrentHashMap<>());
    if (!known.containsKey(hql)) {
      known.put(hql, session.doReturningWork(link -> tryOut(hql, sample, link)));
    }
    return Boolean.TRUE.equals(known.get(hql));
  }

  /** A failure in the caller's session, or on PostgreSQL at all, would doom its transaction. */
  private boolean tryOut(String hql, LoadedEntity sample, Connection connection)
      throws SQLException {
    boolean aborts =
        session.getJdbcServices().getDialect() instanceof PostgreSQLDialect
            && !session.getTransactionCoordinator().getTransactionCoordinatorBuilder().isJta();
    Savepoint savepoint = aborts ? connection.setSavepoint() : null;
    SessionFactory factory = session.getFactory();
    var options = factory.withOptions().connection(connection).autoJoinTransactions(false);
    try (Session trial =
        options.tenantIdentifier(session.getTenantIdentifierValue()).openSession()) {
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
    var query = session.createSelectionQuery(hql, Object[].class).setParameter("ids", ids);
    try (Stream<Object[]> rows = query.getResultStream()) {
      return rows.toList();
    }
  }
}
