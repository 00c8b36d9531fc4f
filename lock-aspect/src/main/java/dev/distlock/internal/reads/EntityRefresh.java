package dev.distlock.internal.reads;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.SessionEventListener;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.OneToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Merges what the database has changed into loaded entities of one type, attribute by attribute.
 * {@code EntityManager.refresh} would cost a query for each entity, undo pending changes, and
 * unload collections.
 */
final class EntityRefresh {

  private final SessionImplementor session;
  private final String key;
  private final EntityPersister persister;
  private final StoredRows database;
  private final List<EntityAttribute> attributes;
  private final List<LoadedEntity> entities;
  private final Set<LoadedEntity> refreshed = new LinkedHashSet<>();

  EntityRefresh(SessionImplementor session, String key, List<LoadedEntity> entities) {
    this.session = session;
    this.key = key;
    this.entities = new ArrayList<>(entities);
    persister = entities.get(0).persister();
    database = new StoredRows(session, persister);
    attributes =
        EntityAttribute.allOf(persister).stream()
            .filter(attribute -> entities.stream().anyMatch(entity -> entity.has(attribute)))
            .toList();
  }

  void run() {
    mergeRows(attributes.stream().filter(each -> !each.type().isCollectionType()).toList());
    attributes.stream()
        .filter(each -> each.type().isCollectionType())
        .forEach(this::mergeCollections);
    refreshed.forEach(this::firePostLoad);
  }

  private void mergeRows(List<EntityAttribute> columns) {
    Map<LoadedEntity, List<Object[]>> rows = database.values(entities, columns);
    for (LoadedEntity entity : entities) {
      List<Object[]> found = rows.get(entity);
      for (int i = 0; i < columns.size(); i++) {
        EntityAttribute attribute = columns.get(i);
        if (!entity.has(attribute)) {
          continue;
        }
        if (found != null) {
          merge(entity, attribute, database.resolve(entity, attribute, found.get(0)[i + 1]));
        } else if (isPending(entity, attribute)) {
          throw conflict(entity, attribute);
        }
      }
      if (found == null) {
        entity.forgetRow();
      }
    }
    entities.removeIf(entity -> !rows.containsKey(entity));
  }

  private void merge(LoadedEntity entity, EntityAttribute attribute, @Nullable Object stored) {
    Type type = attribute.type();
    if (EntityAttribute.same(type, entity.loaded(attribute), stored, session.getFactory())) {
      return;
    }
    if (!isPending(entity, attribute)) {
      Object old = entity.current(attribute);
      if (type.isAnyType() && Hibernate.isInitialized(old)) {
        Hibernate.initialize(stored);
      }
      // An embeddable is changed in place, for a caller that holds on to it.
      entity.set(
          attribute,
          type.isComponentType() && !type.isAnyType()
              ? type.replace(stored, old, session, entity.instance, new IdentityHashMap<>())
              : stored);
      refreshed.add(entity);
    } else if (!isOwnWrite(entity, attribute, stored) && !EntityAttribute.isLocator(stored)) {
      throw conflict(entity, attribute);
    }
  }

  /** The far side of a one-to-one can reach the database before this side is flushed. */
  private boolean isOwnWrite(
      LoadedEntity entity, EntityAttribute attribute, @Nullable Object stored) {
    return entity.isOwnRow()
        || (attribute.type() instanceof OneToOneType type
            && EntityAttribute.same(type, entity.current(attribute), stored, session.getFactory()));
  }

  private boolean isPending(LoadedEntity entity, EntityAttribute attribute) {
    return !EntityAttribute.same(
        attribute.type(),
        entity.loaded(attribute),
        entity.current(attribute),
        session.getFactory());
  }

  private void mergeCollections(EntityAttribute attribute) {
    var type = (CollectionType) attribute.type();
    var factory = session.getFactory();
    CollectionPersister role =
        factory.getMappingMetamodel().getCollectionDescriptor(type.getRole());
    List<LoadedEntity> owners = entities.stream().filter(each -> each.has(attribute)).toList();
    Map<LoadedEntity, List<Object[]>> rows = database.elements(owners, attribute, role);
    for (LoadedEntity owner : owners) {
      var stored = new CollectionContents(type, factory);
      for (Object[] row : rows.getOrDefault(owner, List.of())) {
        stored.add(role.hasIndex() ? row[2] : null, row[1]);
      }
      var old = (PersistentCollection<?>) requireNonNull(owner.loaded(attribute));
      // A read-only collection has no snapshot.
      var loaded =
          CollectionContents.of(type, factory, requireNonNullElse(old.getStoredSnapshot(), old));
      if (loaded.matches(stored)) {
        continue;
      }
      Object current = owner.current(attribute);
      if (current == old && loaded.matches(old)) {
        reload(owner, attribute, role, old);
      } else if (!role.isInverse() || !stored.isBetween(loaded, current)) {
        throw conflict(owner, attribute);
      }
    }
  }

  /** The owner gets a new collection, so that a caller can go on iterating the old one. */
  private void reload(
      LoadedEntity owner,
      EntityAttribute attribute,
      CollectionPersister role,
      PersistentCollection<?> old) {
    Object id = requireNonNull(old.getKey());
    PersistenceContext context = session.getPersistenceContextInternal();
    context.removeCollectionByKey(new CollectionKey(role, id));
    context.removeCollectionEntry(old);
    old.unsetSession(session);

    PersistentCollection<?> fresh =
        ((CollectionType) attribute.type()).instantiate(session, role, id);
    fresh.setOwner(owner.instance);
    context.addUninitializedCollection(role, fresh, id);
    owner.set(attribute, fresh);
    fresh.forceInitialization();
    refreshed.add(owner);

    old.clearDirty();
    session.addEventListeners(new ReplacedCollection(key, name(owner, attribute), old));
  }

  /** Nothing would save a change to the old collection, so the flush fails. */
  @SuppressWarnings("serial")
  private record ReplacedCollection(String key, String name, PersistentCollection<?> old)
      implements SessionEventListener {

    @Override
    public void flushStart() {
      if (old.isDirty()) {
        old.clearDirty();
        throw new DistributedLockException(
            key,
            "reloaded %s, and the old collection was changed afterwards.".formatted(name)
                + " Get the collection from its entity again, or set freshReads = false",
            null);
      }
    }
  }

  /** Lets the entity derive its transient fields again. */
  private void firePostLoad(LoadedEntity entity) {
    PostLoadEvent event = new PostLoadEvent((EventSource) session);
    event.setEntity(entity.instance).setId(entity.entry.getId()).setPersister(persister);
    session
        .getFactory()
        .getEventEngine()
        .getListenerRegistry()
        .getEventListenerGroup(EventType.POST_LOAD)
        .fireEventOnEachListener(event, PostLoadEventListener::onPostLoad);
  }

  private DistributedLockException conflict(LoadedEntity entity, EntityAttribute attribute) {
    return new DistributedLockException(
        key,
        "cannot refresh %s: the caller has changed it, and so has the database."
                .formatted(name(entity, attribute))
            + " Make that change under the lock, or set freshReads = false",
        null);
  }

  private String name(LoadedEntity entity, EntityAttribute attribute) {
    return "%s.%s of id %s"
        .formatted(
            persister.getMappedClass().getSimpleName(),
            attribute.path(),
            Text.quote(String.valueOf(entity.entry.getId())));
  }
}
