package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.Hibernate;
import org.hibernate.type.EntityType;
import org.hibernate.type.OneToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Merges other writers' changes into a loaded entity, attribute by attribute. */
record RowRefresh(ContextRefresh context, StoredRows database, LoadedEntity entity) {

  /** Refreshes entities of one type. */
  static void run(ContextRefresh context, StoredRows database, List<LoadedEntity> all) {
    List<LoadedEntity> entities = all.stream().filter(entity -> !entity.isOwnRow()).toList();
    List<EntityAttribute> columns =
        all.get(0).attributes.stream()
            .filter(each -> !each.type().isCollectionType())
            .filter(each -> entities.stream().anyMatch(entity -> entity.has(each)))
            .toList();
    for (var found : database.values(entities, columns).entrySet()) {
      List<Object[]> rows = found.getValue();
      if (rows.isEmpty()) {
        new RowRefresh(context, database, found.getKey()).missing(columns);
      } else if (rows.size() == 1) { // or else tenants share the id, under a filter of their own
        new RowRefresh(context, database, found.getKey()).merge(columns, rows.get(0));
      }
    }
  }

  /** A restriction may hide a row that exists, and may have done so before this context read it. */
  private void missing(List<EntityAttribute> columns) {
    @Nullable Object[] hidden = database.hiddenRow(entity, columns);
    if (hidden == null) {
      for (EntityAttribute each : columns) {
        if (!entity.isOptimistic() && entity.compareWithCurrent(each) == DIFFERENT) {
          throw context.conflict(entity, each);
        }
      }
    } else if (!merge(columns, hidden) && (!entity.notes.wasVisible || entity.isWritten())) {
      return;
    }
    context.changedByOthers().add(entity.instance);
    entity.forgetRow();
  }

  /** Returns whether another writer has changed the row. If not, the entity is left alone. */
  private boolean merge(List<EntityAttribute> columns, @Nullable Object[] row) {
    Map<EntityAttribute, @Nullable Object> differences = new LinkedHashMap<>();
    boolean otherWriter = false;
    for (int i = 0; i < columns.size(); i++) {
      EntityAttribute attribute = columns.get(i);
      if (!entity.has(attribute) || !differs(attribute, row[i])) {
        continue;
      }
      Object stored = resolve(attribute, row[i]);
      if (stored == entity.loaded(attribute)
          || (stored == null && database.hasKey(entity, attribute))) {
        continue; // a key that leads nowhere, or to a hidden row
      }
      if (attribute.type() instanceof OneToOneType
          && context.isOwnDoing(entity.loaded(attribute))
          && context.isOwnDoing(stored)) {
        continue; // The other side has the column, and this context has written it.
      }
      boolean telling = context.isTelling(entity, attribute);
      otherWriter |= telling;
      if (entity.compareWithCurrent(attribute) == SAME) {
        differences.put(attribute, stored);
      } else if (telling && isConflict(attribute, stored)) {
        throw context.conflict(entity, attribute);
      }
    }
    if (otherWriter) {
      context.changedByOthers().add(entity.instance);
      differences.forEach(entity::refresh);
    }
    return otherWriter;
  }

  private boolean differs(EntityAttribute attribute, @Nullable Object selected) {
    Object loaded = entity.loaded(attribute);
    Type type = attribute.type();
    if (type instanceof EntityType reference) {
      type = entity.values.idType(reference);
      loaded = entity.values.idOf(loaded);
    }
    return !LoadedEntity.UNFETCHED.equals(selected)
        && entity.values.compare(type, loaded, selected, entity.isWritten()) == DIFFERENT;
  }

  /** A reference that was loaded stays so: the caller may read it after the session has closed. */
  private @Nullable Object resolve(EntityAttribute attribute, @Nullable Object selected) {
    boolean loaded = Hibernate.isInitialized(entity.loaded(attribute));
    if (attribute.type().isAnyType() && loaded) {
      Hibernate.initialize(selected);
    }
    if (selected == null || !(attribute.type() instanceof EntityType reference)) {
      return selected;
    }
    String target = reference.getAssociatedEntityName();
    Object found = loaded ? context.session().internalLoad(target, selected, true, true) : null;
    // A target that is only hidden gets a proxy: null would erase the key at the next update.
    return found != null || entity.loaded(attribute) == null
        ? found
        : context.session().internalLoad(target, selected, false, false);
  }

  /**
   * Optimistic locking fails the write by itself, as its users expect. A caller may also have
   * copied the effect of its own SQL into the entity.
   */
  private boolean isConflict(EntityAttribute attribute, @Nullable Object stored) {
    return !entity.isOptimistic()
        && entity.compareWithCurrent(attribute) == DIFFERENT
        && !(HibernateEvents.mayHaveRunBulkStatement(context.session())
            && entity.values.compare(attribute.type(), entity.current(attribute), stored, true)
                == SAME);
  }
}
