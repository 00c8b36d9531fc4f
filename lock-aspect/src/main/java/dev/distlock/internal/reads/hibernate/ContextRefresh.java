package dev.distlock.internal.reads.hibernate;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.distlock.DistributedLockException;
import jakarta.persistence.PersistenceException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.Filter;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Brings a persistence context up to date with what other writers have stored. All of it is
 * refreshed at once, because work can reach an entity through a plain reference.
 *
 * <p>An entity and its row also differ for reasons of the context's own, such as a rounded time. So
 * nothing is changed, and nothing refused, without a difference that only another writer explains.
 * {@code EntityManager.refresh} would undo pending changes and orphan collections.
 */
final class ContextRefresh {

  final EventSource session;
  final Values values;
  final String key;

  /** For each query so far, whether the database takes it. */
  final Map<String, Boolean> workingQueries;

  /** The instances whose rows another writer has changed or removed. */
  final Set<Object> changedByOthers = Collections.newSetFromMap(new IdentityHashMap<>());

  private boolean hasWritten;

  ContextRefresh(EventSource session, String key, Map<String, Boolean> workingQueries) {
    this.session = session;
    this.values = new Values(session);
    this.key = key;
    this.workingQueries = workingQueries;
  }

  /** Returns whether there was anything to look at. */
  boolean run() {
    List<LoadedEntity> entities = LoadedEntity.allIn(session);
    SessionNotes notes = SessionNotes.of(session);
    hasWritten = notes.hasFlushedAChange || entities.stream().anyMatch(LoadedEntity::isWritten);
    entities.removeIf(entity -> !Collections.disjoint(entity.tables(), notes.bulkTables));
    // A row that a filter hides must not pass for deleted.
    Map<String, Filter> filters = session.getLoadQueryInfluencers().getEnabledFilters();
    Map<String, Filter> enabled = Map.copyOf(filters);
    FlushMode flushMode = session.getHibernateFlushMode();
    try {
      filters.keySet().retainAll(StoredRows.TENANT_FILTER);
      session.setHibernateFlushMode(FlushMode.MANUAL);
      merge(entities);
    } catch (PersistenceException | IllegalArgumentException e) {
      throw new DistributedLockException(
          key,
          "could not refresh the entities that were loaded before it. Load them under the lock, or"
              + " set freshReads = false",
          e);
    } finally {
      session.setHibernateFlushMode(flushMode);
      filters.putAll(enabled);
    }
    entities.forEach(LoadedEntity::afterRefresh);
    return !entities.isEmpty();
  }

  /** Rows go first, as what has become of a child explains the collections that hold it. */
  private void merge(List<LoadedEntity> entities) {
    Map<EntityPersister, List<LoadedEntity>> types =
        entities.stream()
            .collect(groupingBy(LoadedEntity::persister, LinkedHashMap::new, toList()));
    types.forEach((type, all) -> new RowRefresh(this, new StoredRows(this, type)).run(all));
    types.forEach((type, all) -> CollectionRefresh.run(this, new StoredRows(this, type), all));
  }

  /** Whether a change of this attribute's column can only be another writer's. */
  boolean isTelling(LoadedEntity entity, EntityAttribute attribute) {
    return switch (attribute.writer()) {
      case CONTEXT -> !entity.mayHaveDefault(attribute);
      case SHARED -> !entity.isWritten();
      case DATABASE -> !hasWritten;
      case NOBODY -> false;
    };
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
    return new DistributedLockException(
        key,
        "cannot refresh %s: the caller has changed it, and so has the database."
                .formatted(entity.nameOf(attribute))
            + " Make that change under the lock, or set freshReads = false",
        null);
  }
}
