package dev.distlock.internal.reads.hibernate;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.distlock.DistributedLockException;
import jakarta.persistence.PersistenceException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.hibernate.Filter;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.jspecify.annotations.Nullable;

/**
 * Brings a persistence context up to date with what other writers have stored. All of it is
 * refreshed at once, because work can reach an entity through a plain reference.
 *
 * <p>An entity and its row also differ for reasons of the context's own, such as a rounded time. So
 * nothing is changed, and nothing refused, without a difference that only another writer explains.
 * {@code EntityManager.refresh} would undo pending changes and orphan collections.
 *
 * @param hasWritten whether the context has written anything
 * @param changedByOthers the instances whose rows another writer has changed or removed
 */
record ContextRefresh(
    EventSource session, String key, boolean hasWritten, Set<Object> changedByOthers) {

  /** Returns whether there was anything to look at. */
  static boolean run(EventSource session, String key) {
    List<LoadedEntity> entities = LoadedEntity.allIn(session);
    SessionNotes notes = SessionNotes.of(session);
    boolean wrote = notes.hasFlushedAChange || entities.stream().anyMatch(LoadedEntity::isWritten);
    entities.removeIf(entity -> !Collections.disjoint(entity.tables(), notes.bulkTables));
    // A row that a filter hides must not pass for deleted.
    Map<String, Filter> filters = session.getLoadQueryInfluencers().getEnabledFilters();
    Map<String, Filter> enabled = Map.copyOf(filters);
    FlushMode flushMode = session.getHibernateFlushMode();
    try {
      filters.keySet().retainAll(StoredRows.TENANT_FILTER);
      session.setHibernateFlushMode(FlushMode.MANUAL);
      Set<Object> changedByOthers = Collections.newSetFromMap(new IdentityHashMap<>());
      new ContextRefresh(session, key, wrote, changedByOthers).merge(entities);
    } catch (PersistenceException | IllegalArgumentException e) {
      String problem = "could not refresh the entities that were loaded before it";
      throw refusal(key, problem, "Load them under the lock", e);
    } finally {
      session.setHibernateFlushMode(flushMode);
      filters.putAll(enabled);
    }
    entities.forEach(LoadedEntity::afterRefresh);
    return !entities.isEmpty();
  }

  /** Rows go first, as what has become of a child explains the collections that hold it. */
  private void merge(List<LoadedEntity> entities) {
    var types = entities.stream().collect(groupingBy(it -> it.type, LinkedHashMap::new, toList()));
    types.forEach((type, all) -> RowRefresh.run(this, new StoredRows(session, type), all));
    types.forEach((type, all) -> CollectionRefresh.run(this, new StoredRows(session, type), all));
  }

  /** Whether a change of this attribute's columns can only be another writer's. */
  boolean isTelling(LoadedEntity entity, EntityAttribute attribute) {
    return !entity.mayHaveDefault(attribute)
        && attribute.columns().stream().allMatch(column -> isTelling(entity, column));
  }

  private boolean isTelling(LoadedEntity entity, SelectableMapping column) {
    // A write of anything else may change a subquery, or a column that mirrors another. A formula
    // over the row alone tells nothing, as it may depend on the time.
    if (column.isFormula()) {
      return !hasWritten
          && column.getSelectionExpression().toLowerCase(Locale.ROOT).contains("select");
    }
    if (!column.isInsertable() && !column.isUpdateable()) {
      return !hasWritten;
    }
    // The context knows what it has stored only if every write stores the value unchanged.
    String value = Objects.toString(column.getWriteExpression(), "?");
    boolean transformed = value.contains("(") && !value.startsWith("cast(");
    return !entity.isWritten() || (column.isInsertable() && column.isUpdateable() && !transformed);
  }

  /** Whether the context itself explains that this entity has joined or left an association. */
  boolean isOwnDoing(@Nullable Object entity) {
    if (entity == null || !Hibernate.isInitialized(entity)) {
      return entity == null;
    }
    Object instance = Hibernate.unproxy(entity);
    EntityEntry entry = session.getPersistenceContextInternal().getEntry(instance);
    return !changedByOthers.contains(instance)
        && (entry == null || (entry.getLoadedState() != null && EntityNotes.isWritten(entry)));
  }

  DistributedLockException conflict(LoadedEntity entity, EntityAttribute attribute) {
    String problem = "cannot refresh %s: the caller has changed it, and so has the database";
    String fix = "Make that change under the lock";
    return refusal(key, problem.formatted(entity.nameOf(attribute)), fix, null);
  }

  static DistributedLockException refusal(
      String key, String problem, String fix, @Nullable Throwable cause) {
    String advice = fix + ", or set freshReads = false";
    return new DistributedLockException(key, problem + ". " + advice, cause);
  }
}
