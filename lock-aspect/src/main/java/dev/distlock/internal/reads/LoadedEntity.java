package dev.distlock.internal.reads;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * A managed entity that has a row. Each attribute has a <i>loaded</i> value, which is what the
 * session believes the row to hold, and a <i>current</i> one, with the caller's pending changes.
 */
final class LoadedEntity {

  /** The value of a lazy attribute of an enhanced class, until its first use. */
  static final Object UNFETCHED = LazyPropertyInitializer.UNFETCHED_PROPERTY;

  final Object instance;
  final EntityEntry entry;

  private final SessionImplementor session;
  private final @Nullable Object[] current;
  private final @Nullable Object[] loaded;

  private LoadedEntity(Object instance, EntityEntry entry, SessionImplementor session) {
    this.instance = instance;
    this.entry = entry;
    this.session = session;
    current = persister().getValues(instance);
    // A read-only entity keeps no loaded state, and its changes are never written.
    loaded = entry.getLoadedState() == null ? current : entry.getLoadedState();
  }

  /** Leaves out those under optimistic locking, whose check a refresh would defeat. */
  static List<LoadedEntity> allIn(SessionImplementor session) {
    PersistenceContext context = session.getPersistenceContextInternal();
    List<LoadedEntity> all = new ArrayList<>();
    for (Map.Entry<Object, EntityEntry> each : context.reentrantSafeEntityEntries()) {
      EntityEntry entry = each.getValue();
      if ((entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
          && entry.isExistsInDatabase()
          && !entry.getPersister().isVersioned()
          && !entry.getPersister().optimisticLockStyle().isAllOrDirty()
          && context.getEntity(entry.getEntityKey()) == each.getKey()
          && Hibernate.isInitialized(each.getKey())) {
        all.add(new LoadedEntity(each.getKey(), entry, session));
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

  @Nullable Object current(EntityAttribute attribute) {
    return attribute.get(current);
  }

  @Nullable Object loaded(EntityAttribute attribute) {
    return attribute.get(loaded);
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

  /** Changes both values, so that the new one is no pending change. */
  void set(EntityAttribute attribute, @Nullable Object value) {
    attribute.set(loaded, attribute.type().deepCopy(value, session.getFactory()), session);
    int index = attribute.set(current, value, session);
    persister().setValue(instance, index, current[index]);
  }

  /**
   * Whether this transaction has written every column. Nobody else can have written since, so any
   * difference is the database's own doing, such as a rounded time.
   */
  boolean isOwnRow() {
    return entry.getLockMode() == LockMode.WRITE
        && AnnotationUtils.findAnnotation(persister().getMappedClass(), DynamicUpdate.class)
            == null;
  }

  /**
   * For a deleted row: {@code find} asks the database again. The entity is not detached, so that
   * its lazy attributes still load, and a write to it fails and does not vanish.
   */
  void forgetRow() {
    session.getPersistenceContextInternal().removeEntityHolder(entry.getEntityKey());
  }

  /** Returns a test of whether the entity has been changed from now on. */
  BooleanSupplier watch(List<EntityAttribute> attributes) {
    var factory = session.getFactory();
    List<Predicate<Object[]>> changes = new ArrayList<>();
    for (EntityAttribute attribute : attributes) {
      if (!has(attribute)) {
        continue;
      }
      if (attribute.type() instanceof CollectionType type) {
        var before = CollectionContents.of(type, factory, current(attribute));
        changes.add(state -> !before.matches(attribute.get(state)));
      } else {
        Object before = attribute.type().deepCopy(current(attribute), factory);
        changes.add(
            state ->
                !EntityAttribute.same(attribute.type(), before, attribute.get(state), factory));
      }
    }
    return () -> {
      Object[] state = persister().getValues(instance);
      return changes.stream().anyMatch(change -> change.test(state));
    };
  }
}
