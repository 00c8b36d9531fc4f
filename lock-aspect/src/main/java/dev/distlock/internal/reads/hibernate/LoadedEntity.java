package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;
import static org.springframework.core.annotation.AnnotationUtils.findAnnotation;

import java.util.ArrayList;
import java.util.BitSet;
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
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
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

  private final EventSource session;
  private final List<EntityAttribute> attributes;
  private final @Nullable Object[] current;
  private boolean refreshed;

  private LoadedEntity(
      Object instance, EntityEntry entry, EventSource session, List<EntityAttribute> attributes) {
    this.instance = instance;
    this.entry = entry;
    this.session = session;
    this.attributes = attributes;
    current = persister().getValues(instance);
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

  static boolean isUnfetched(@Nullable Object value) {
    return UNFETCHED.equals(value);
  }

  EntityPersister persister() {
    return entry.getPersister();
  }

  List<EntityAttribute> attributes() {
    return attributes;
  }

  List<String> tables() {
    List<String> tables = new ArrayList<>(1);
    persister().visitQuerySpaces(tables::add);
    return tables;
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
    return !isUnfetched(value) && !isUnfetched(current(attribute));
  }

  boolean hasWhole(EntityAttribute collection) {
    return has(collection) && EntityNotes.of(entry).isWhole(loaded(collection));
  }

  Values.Likeness compareWithCurrent(EntityAttribute attribute) {
    return has(attribute)
        ? new Values(session)
            .compare(attribute.type(), loaded(attribute), current(attribute), false)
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
    if (persister().isVersioned()
        && attribute.path().equals(persister().getVersionMapping().getPartName())) {
      return;
    }
    attribute.set(
        entry.getLoadedState(), attribute.type().deepCopy(value, session.getFactory()), session);
    int index = attribute.set(current, value, session);
    persister().setValue(instance, index, current[index]);
    refreshed = true;
    if (persister().optimisticLockStyle().isAllOrDirty() && !attribute.type().isCollectionType()) {
      EntityNotes notes = EntityNotes.of(entry);
      notes.refreshed = notes.refreshed == null ? new BitSet() : notes.refreshed;
      notes.refreshed.set(index);
    }
  }

  boolean isRefreshed() {
    return refreshed;
  }

  boolean isOptimistic() {
    return persister().isVersioned() || persister().optimisticLockStyle().isAllOrDirty();
  }

  boolean isWritten() {
    return EntityNotes.isWritten(entry);
  }

  boolean wasVisibleAndUntouched() {
    return EntityNotes.of(entry).wasVisible && !isWritten();
  }

  /** A dynamic insert leaves out a null, and the column then gets its default. */
  boolean mayHaveDefault(EntityAttribute attribute) {
    return EntityNotes.of(entry).stateAsRead == null
        && (loaded(attribute) == null || attribute.type().isComponentType())
        && findAnnotation(persister().getMappedClass(), DynamicInsert.class) != null;
  }

  /** Whether the open transaction has written every column, so that nobody else can have since. */
  boolean isOwnRow() {
    return entry.getLockMode() == LockMode.WRITE
        && (EntityNotes.of(entry).stateAsRead == null
            || (tables().size() == 1
                && findAnnotation(persister().getMappedClass(), DynamicUpdate.class) == null));
  }

  /**
   * For a deleted row: {@code find} asks the database again. The entity is not detached, so that
   * its lazy attributes still load, and a write to it fails and does not vanish.
   */
  void forgetRow() {
    session.getPersistenceContextInternal().removeEntityHolder(entry.getEntityKey());
  }

  /** Returns a test of whether the entity has been changed from now on. */
  BooleanSupplier watch() {
    List<Predicate<Object[]>> changes =
        attributes.stream()
            .filter(this::has)
            .map(each -> differsFrom(each, current(each)))
            .toList();
    return () -> {
      Object[] state = persister().getValues(instance);
      return changes.stream().anyMatch(change -> change.test(state));
    };
  }

  /** Returns a test of a state against a copy of this value. */
  private Predicate<Object[]> differsFrom(EntityAttribute attribute, @Nullable Object value) {
    var factory = session.getFactory();
    if (attribute.type() instanceof CollectionType type) {
      var role = factory.getMappingMetamodel().getCollectionDescriptor(type.getRole());
      var before = CollectionContents.of(role, session, value);
      return state ->
          !before
              .differences(CollectionContents.of(role, session, attribute.get(state)), false)
              .isEmpty();
    }
    Object before = attribute.type().deepCopy(value, factory);
    return state ->
        new Values(session).compare(attribute.type(), before, attribute.get(state), false)
            == DIFFERENT;
  }
}
