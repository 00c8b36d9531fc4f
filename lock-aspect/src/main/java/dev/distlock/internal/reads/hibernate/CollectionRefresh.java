package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.ContextRefresh.refusal;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.SessionEventListener;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.event.spi.EventSource;
import org.hibernate.metamodel.mapping.EntityMappingType;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.CollectionType;

/** Loads one collection attribute again, for each owner whose rows another writer has changed. */
record CollectionRefresh(
    ContextRefresh context, EntityAttribute attribute, CollectionContents contents) {

  /** Refreshes the collections of entities of one type. */
  @SuppressWarnings({"deprecation", "removal"}) // The type that dirty checking uses.
  static void run(ContextRefresh context, StoredRows database, List<LoadedEntity> entities) {
    var values = new Values(context.session());
    for (EntityAttribute attribute : entities.get(0).attributes) {
      if (attribute.mapping() instanceof PluralAttributeMapping plural
          && EntityAttribute.isSelectable(plural.getCollectionDescriptor().getElementType())) {
        var contents = new CollectionContents(plural.getCollectionDescriptor(), values);
        var owners = entities.stream().filter(it -> it.hasWhole(attribute, contents.role()));
        var rows = database.elements(owners.toList(), attribute, contents.role());
        rows.forEach(new CollectionRefresh(context, attribute, contents)::merge);
      }
    }
  }

  private void merge(LoadedEntity owner, List<Object[]> rows) {
    if (rows.isEmpty()) {
      return; // The owner itself is gone.
    }
    List<CollectionContents.Row> stored = new ArrayList<>();
    rows.forEach(row -> contents.add(stored, row[1], row[0]));
    var old = (PersistentCollection<?>) requireNonNull(owner.loaded(attribute));
    // An immutable collection has no snapshot.
    var loaded = contents.rowsOf(requireNonNullElse(old.getStoredSnapshot(), old));
    List<Object> differing = contents.differences(loaded, stored, owner.isWritten());
    List<Object> own = differing.stream().filter(this::isOwnDoing).toList();
    if (own.size() == differing.size() || !context.isTelling(owner, attribute)) {
      return;
    }
    // A child that the caller has just saved may be about to be added, and would then be in twice.
    if (!owner.hasPendingChange(attribute) && own.stream().noneMatch(this::isOfOpenTransaction)) {
      reload(owner, old);
    } else if (contents.role().isInverse() || !owner.isOptimistic()) {
      throw context.conflict(owner, attribute);
    }
  }

  /**
   * A write of the element changes only a collection that it owns, or whose restriction it meets.
   */
  private boolean isOwnDoing(Object element) {
    CollectionPersister role = contents.role();
    return role.getAttributeMapping().getElementDescriptor().getPartMappingType()
            instanceof EntityMappingType target
        && context.isOwnDoing(element)
        && (role.isInverse()
            || role.isOneToMany()
            || target.hasWhereRestrictions()
            || !context.session().contains(element));
  }

  private boolean isOfOpenTransaction(Object element) {
    EntityEntry entry = EntityNotes.entryOf(context.session(), Hibernate.unproxy(element));
    return entry != null && entry.getLockMode() == LockMode.WRITE;
  }

  /** The owner gets a new collection, so that a caller can go on iterating the old one. */
  private void reload(LoadedEntity owner, PersistentCollection<?> old) {
    EventSource session = context.session();
    CollectionPersister role = contents.role();
    Object id = requireNonNull(old.getKey());
    PersistenceContext entries = session.getPersistenceContextInternal();
    entries.removeCollectionByKey(new CollectionKey(role, id));
    entries.removeCollectionEntry(old);
    old.unsetSession(session);

    var fresh = ((CollectionType) attribute.type()).instantiate(session, role, id);
    fresh.setOwner(owner.instance);
    entries.addUninitializedCollection(role, fresh, id);
    owner.refresh(attribute, fresh);
    fresh.forceInitialization();

    old.clearDirty();
    session.addEventListeners(new Replaced(context.key(), owner.nameOf(attribute), old));
  }

  /** Nothing would save a change to the old collection, so the flush fails. */
  @SuppressWarnings("serial")
  private record Replaced(String key, String name, PersistentCollection<?> old)
      implements SessionEventListener {

    @Override
    public void flushStart() {
      if (old.isDirty()) {
        old.clearDirty();
        String problem = "reloaded " + name + ", and the old collection was changed afterwards";
        throw refusal(key, problem, "Get the collection from its entity again", null);
      }
    }
  }
}
