package dev.distlock.internal.reads.hibernate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.distlock.DistributedLockException;
import java.util.List;
import java.util.Map;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.SessionEventListener;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.event.spi.EventSource;
import org.hibernate.metamodel.mapping.EntityMappingType;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.CollectionType;

/** Loads again those collections, of entities of one type, that another writer has changed. */
final class CollectionRefresh {

  private final ContextRefresh context;
  private final EventSource session;
  private final List<LoadedEntity> entities;

  CollectionRefresh(ContextRefresh context, List<LoadedEntity> entities) {
    this.context = context;
    this.entities = entities;
    session = context.session;
  }

  void run() {
    for (EntityAttribute attribute : entities.get(0).attributes()) {
      if (attribute.type() instanceof CollectionType type) {
        run(
            attribute,
            session.getFactory().getMappingMetamodel().getCollectionDescriptor(type.getRole()));
      }
    }
  }

  private void run(EntityAttribute attribute, CollectionPersister role) {
    List<LoadedEntity> owners = entities.stream().filter(each -> each.hasWhole(attribute)).toList();
    Map<LoadedEntity, List<Object[]>> rows =
        new StoredRows(context, entities.get(0).persister()).elements(owners, attribute, role);
    for (LoadedEntity owner : owners) {
      if (rows != null && rows.containsKey(owner)) {
        var stored = new CollectionContents(role, session);
        rows.get(owner).forEach(row -> stored.add(role.hasIndex() ? row[1] : null, row[0]));
        merge(owner, attribute, role, stored);
      }
    }
  }

  private void merge(
      LoadedEntity owner,
      EntityAttribute attribute,
      CollectionPersister role,
      CollectionContents stored) {
    var old = (PersistentCollection<?>) requireNonNull(owner.loaded(attribute));
    // An immutable collection has no snapshot.
    var loaded =
        CollectionContents.of(role, session, requireNonNullElse(old.getStoredSnapshot(), old));
    List<Object> differing = loaded.differences(stored, owner.isWritten());
    List<Object> own = differing.stream().filter(element -> isOwnDoing(element, role)).toList();
    if (own.size() == differing.size() || !context.isTelling(owner, attribute)) {
      return;
    }
    // A child that the caller has just saved may be about to be added, and would then be in twice.
    if (!owner.hasPendingChange(attribute) && own.stream().noneMatch(this::isOfOpenTransaction)) {
      reload(owner, attribute, role, old);
    } else if (role.isInverse() || !owner.isOptimistic()) {
      throw context.conflict(owner, attribute);
    }
  }

  /**
   * A write of the element changes only a collection that it owns, or whose restriction it meets.
   */
  private boolean isOwnDoing(Object element, CollectionPersister role) {
    if (!(role.getAttributeMapping().getElementDescriptor().getPartMappingType()
        instanceof EntityMappingType target)) {
      return false;
    }
    return context.isOwnDoing(element)
        && (role.isInverse()
            || role.isOneToMany()
            || target.hasWhereRestrictions()
            || !session.contains(element));
  }

  private boolean isOfOpenTransaction(Object element) {
    EntityEntry entry =
        session.getPersistenceContextInternal().getEntry(Hibernate.unproxy(element));
    return entry != null && entry.getLockMode() == LockMode.WRITE;
  }

  /** The owner gets a new collection, so that a caller can go on iterating the old one. */
  private void reload(
      LoadedEntity owner,
      EntityAttribute attribute,
      CollectionPersister role,
      PersistentCollection<?> old) {
    Object id = requireNonNull(old.getKey());
    PersistenceContext entries = session.getPersistenceContextInternal();
    entries.removeCollectionByKey(new CollectionKey(role, id));
    entries.removeCollectionEntry(old);
    old.unsetSession(session);

    PersistentCollection<?> fresh =
        ((CollectionType) attribute.type()).instantiate(session, role, id);
    fresh.setOwner(owner.instance);
    entries.addUninitializedCollection(role, fresh, id);
    owner.refresh(attribute, fresh);
    fresh.forceInitialization();

    old.clearDirty();
    session.addEventListeners(
        new Replaced(context.key, ContextRefresh.name(owner, attribute), old));
  }

  /** Nothing would save a change to the old collection, so the flush fails. */
  @SuppressWarnings("serial")
  private record Replaced(String key, String name, PersistentCollection<?> old)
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
}
