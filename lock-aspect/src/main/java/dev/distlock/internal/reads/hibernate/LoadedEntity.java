package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;
import static org.springframework.core.annotation.AnnotationUtils.findAnnotation;

import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.annotations.DynamicInsert;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * A managed entity that has a row. Each attribute has a <i>loaded</i> value, which is what the
 * session believes the row to hold, and a <i>current</i> one, with the caller's pending changes.
 */
final class LoadedEntity {

  /** The value of a lazy attribute of an enhanced class, until its first use. */
  static final Object UNFETCHED = LazyPropertyInitializer.UNFETCHED_PROPERTY;

  final Object instance;
  final EntityEntry entry;
  final EntityPersister type;
  final EntityNotes notes;
  final List<EntityAttribute> attributes;
  final Values values;

  private final @Nullable Object[] current;
  private boolean refreshed;

  private LoadedEntity(
      Object instance, EntityEntry entry, EventSource session, List<EntityAttribute> attributes) {
    this.instance = instance;
    this.entry = entry;
    this.attributes = attributes;
    values = new Values(session);
    type = entry.getPersister();
    notes = EntityNotes.of(entry);
    current = type.getValues(instance);
  }

  /** Leaves out read-only entities, whose own changes cannot be seen, and Envers's maps. */
  static List<LoadedEntity> allIn(EventSource session) {
    PersistenceContext context = session.getPersistenceContextInternal();
    Map<EntityPersister, List<EntityAttribute>> types = new HashMap<>();
    List<LoadedEntity> all = new ArrayList<>();
    for (Map.Entry<Object, EntityEntry> each : context.reentrantSafeEntityEntries()) {
      EntityEntry entry = each.getValue();
      if (entry.getStatus() == Status.MANAGED
          && entry.isExistsInDatabase()
          && entry.getLoadedState() != null
          && !(each.getKey() instanceof Map)
          && context.getEntity(entry.getEntityKey()) == each.getKey()
          && Hibernate.isInitialized(each.getKey())) {
        var attributes = types.computeIfAbsent(entry.getPersister(), EntityAttribute::allOf);
        all.add(new LoadedEntity(each.getKey(), entry, session, attributes));
      }
    }
    return all;
  }

  String nameOf(EntityAttribute attribute) {
    String id = Text.quote(String.valueOf(entry.getId()));
    return "%s.%s of id %s".formatted(type.getMappedClass().getSimpleName(), attribute.path(), id);
  }

  List<String> tables() {
    return List.of(type.getSynchronizedQuerySpaces());
  }

  @Nullable Object current(EntityAttribute attribute) {
    return attribute.get(current);
  }

  @Nullable Object loaded(EntityAttribute attribute) {
    return attribute.get(entry.getLoadedState());
  }

  /** Whether the attribute has been read. If not, its first use asks the database. */
  boolean has(EntityAttribute attribute) {
    Object value = loaded(attribute);
    if (attribute.type().isCollectionType()) {
      return value instanceof PersistentCollection<?> collection
          && collection.wasInitialized()
          && collection.getKey() != null;
    }
    return !UNFETCHED.equals(value) && !UNFETCHED.equals(current(attribute));
  }

  boolean hasWhole(EntityAttribute collection, CollectionPersister role) {
    return has(collection) && notes.wholeCollections.get(role) == loaded(collection);
  }

  Values.Likeness compareWithCurrent(EntityAttribute attribute) {
    return has(attribute)
        ? values.compare(attribute.type(), loaded(attribute), current(attribute), false)
        : SAME;
  }

  boolean hasPendingChange() {
    return attributes.stream().anyMatch(this::hasPendingChange);
  }

  boolean hasPendingChange(EntityAttribute attribute) {
    if (!attribute.type().isCollectionType()) {
      return compareWithCurrent(attribute) == DIFFERENT;
    }
    return current(attribute) != loaded(attribute)
        || (loaded(attribute) instanceof PersistentCollection<?> collection
            && (collection.hasQueuedOperations()
                || (has(attribute)
                    && collection.getStoredSnapshot() != null
                    && differsFrom(attribute, collection.getStoredSnapshot()).test(current))));
  }

  /**
   * Changes both values, so that the new one is no pending change. The old version stays, so that a
   * write still fails its optimistic check.
   */
  void refresh(EntityAttribute attribute, @Nullable Object value) {
    if (type.isVersioned() && attribute.path().equals(type.getVersionMapping().getPartName())) {
      return;
    }
    attribute.set(entry.getLoadedState(), values.copy(attribute.type(), value), values.session());
    int index = attribute.set(current, value, values.session());
    type.setValue(instance, index, current[index]);
    refreshed = true;
    if (type.optimisticLockStyle().isAllOrDirty() && !attribute.type().isCollectionType()) {
      notes.refreshed.set(index);
    }
  }

  /**
   * Lets {@code @PostLoad} and the application's post-load listeners derive or decrypt fields
   * again, but never from a pending change.
   */
  void afterRefresh() {
    if (!refreshed || hasPendingChange()) {
      return;
    }
    notes.isReloaded = true;
    var event = new PostLoadEvent(values.session());
    event.setEntity(instance).setId(entry.getId()).setPersister(type);
    var events = type.getFactory().getEventEngine().getListenerRegistry();
    var listeners = events.getEventListenerGroup(EventType.POST_LOAD);
    // Hibernate's listener would apply a lock mode again, and so raise the version twice.
    LockMode lockMode = entry.getLockMode();
    entry.setLockMode(LockMode.READ);
    try {
      listeners.fireEventOnEachListener(event, PostLoadEventListener::onPostLoad);
    } finally {
      entry.setLockMode(lockMode);
    }
  }

  boolean isOptimistic() {
    return type.isVersioned() || type.optimisticLockStyle().isAllOrDirty();
  }

  boolean isWritten() {
    return EntityNotes.isWritten(entry);
  }

  /** A dynamic insert leaves out a null, and the column then gets its default. */
  boolean mayHaveDefault(EntityAttribute attribute) {
    return notes.stateAsRead == null
        && (loaded(attribute) == null || attribute.type().isComponentType())
        && findAnnotation(type.getMappedClass(), DynamicInsert.class) != null;
  }

  /** Whether the open transaction has written every column, so that nobody else can have since. */
  boolean isOwnRow() {
    return entry.getLockMode() == LockMode.WRITE
        && (notes.stateAsRead == null
            || (tables().size() == 1
                && findAnnotation(type.getMappedClass(), DynamicUpdate.class) == null));
  }

  /**
   * For a deleted row: {@code find} asks the database again. The entity is not detached, so that
   * its lazy attributes still load, and a write to it fails and does not vanish.
   */
  void forgetRow() {
    values.session().getPersistenceContextInternal().removeEntityHolder(entry.getEntityKey());
  }

  /** Returns a test of whether the entity has been changed from now on. */
  BooleanSupplier watch() {
    Predicate<Object[]> changed =
        attributes.stream()
            .filter(this::has)
            .map(each -> differsFrom(each, current(each)))
            .reduce(state -> false, Predicate::or);
    return () -> changed.test(type.getValues(instance));
  }

  /** Returns a test of a state against a copy of this value. */
  private Predicate<Object[]> differsFrom(EntityAttribute attribute, @Nullable Object value) {
    if (attribute.mapping() instanceof PluralAttributeMapping plural) {
      var contents = new CollectionContents(plural.getCollectionDescriptor(), values);
      var rows = contents.rowsOf(value);
      return now ->
          !contents.differences(rows, contents.rowsOf(attribute.get(now)), false).isEmpty();
    }
    Object before = values.copy(attribute.type(), value);
    return now -> values.compare(attribute.type(), before, attribute.get(now), false) == DIFFERENT;
  }
}
