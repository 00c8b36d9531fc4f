package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.Hibernate;
import org.hibernate.type.EntityType;
import org.hibernate.type.OneToOneType;
import org.jspecify.annotations.Nullable;

/** Merges other writers' changes into loaded entities of one type, attribute by attribute. */
final class RowRefresh {

  private final ContextRefresh context;
  private final Values values;
  private final StoredRows database;
  private final List<LoadedEntity> entities;

  RowRefresh(ContextRefresh context, List<LoadedEntity> entities) {
    this.context = context;
    this.entities = entities.stream().filter(entity -> !entity.isOwnRow()).toList();
    values = new Values(context.session);
    database = new StoredRows(context, entities.get(0).persister());
  }

  void run() {
    if (entities.isEmpty()) {
      return;
    }
    List<EntityAttribute> columns =
        entities.get(0).attributes().stream()
            .filter(each -> !each.type().isCollectionType())
            .filter(each -> entities.stream().anyMatch(entity -> entity.has(each)))
            .toList();
    Map<LoadedEntity, List<Object[]>> rows = database.values(entities, columns);
    if (rows == null) {
      return;
    }
    for (LoadedEntity entity : entities) {
      List<Object[]> found = rows.get(entity);
      if (found == null) {
        missing(entity, columns);
      } else if (found.size() == 1) { // or else tenants share the id, under a filter of their own
        merge(entity, columns, found.get(0));
      }
    }
  }

  /** A restriction may hide a row that exists, and may have done so before this context read it. */
  private void missing(LoadedEntity entity, List<EntityAttribute> columns) {
    @Nullable Object[] hidden = database.hiddenRow(entity, columns);
    if (hidden == null) {
      columns.stream()
          .filter(each -> !entity.isOptimistic() && entity.compareWithCurrent(each) == DIFFERENT)
          .findFirst()
          .ifPresent(
              pending -> {
                throw context.conflict(entity, pending);
              });
    } else if (!merge(entity, columns, hidden) && !entity.wasVisibleAndUntouched()) {
      return;
    }
    context.changedByOthers.add(entity.instance);
    entity.forgetRow();
  }

  /** Returns whether another writer has changed the row. If not, the entity is left alone. */
  private boolean merge(
      LoadedEntity entity, List<EntityAttribute> columns, @Nullable Object[] row) {
    Map<EntityAttribute, @Nullable Object> differences = new LinkedHashMap<>();
    boolean otherWriter = false;
    for (int i = 0; i < columns.size(); i++) {
      EntityAttribute attribute = columns.get(i);
      if (!entity.has(attribute) || !differs(entity, attribute, row[i])) {
        continue;
      }
      Object stored = resolve(entity, attribute, row[i]);
      if (stored == entity.loaded(attribute)) {
        continue; // a key that leads nowhere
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
      } else if (telling && isConflict(entity, attribute, stored)) {
        throw context.conflict(entity, attribute);
      }
    }
    if (otherWriter) {
      context.changedByOthers.add(entity.instance);
      differences.forEach(entity::refresh);
    }
    return otherWriter;
  }

  private boolean differs(
      LoadedEntity entity, EntityAttribute attribute, @Nullable Object selected) {
    Object loaded = entity.loaded(attribute);
    return !LoadedEntity.isUnfetched(selected)
        && (attribute.type() instanceof EntityType reference
                ? values.compare(
                    values.idType(reference), values.idOf(loaded), selected, entity.isWritten())
                : values.compare(attribute.type(), loaded, selected, entity.isWritten()))
            == DIFFERENT;
  }

  /** A reference that was loaded stays so: the caller may read it after the session has closed. */
  private @Nullable Object resolve(
      LoadedEntity entity, EntityAttribute attribute, @Nullable Object selected) {
    boolean loaded = Hibernate.isInitialized(entity.loaded(attribute));
    if (attribute.type().isAnyType() && loaded) {
      Hibernate.initialize(selected);
    }
    if (selected == null || !(attribute.type() instanceof EntityType reference)) {
      return selected;
    }
    String target = reference.getAssociatedEntityName();
    Object found = loaded ? context.session.internalLoad(target, selected, true, true) : null;
    // A target that is only hidden gets a proxy: null would erase the key at the next update.
    return found != null || entity.loaded(attribute) == null
        ? found
        : context.session.internalLoad(target, selected, false, false);
  }

  /**
   * Optimistic locking fails the write by itself, as its users expect. A caller may also have
   * copied the effect of its own SQL into the entity.
   */
  private boolean isConflict(
      LoadedEntity entity, EntityAttribute attribute, @Nullable Object stored) {
    return !entity.isOptimistic()
        && entity.compareWithCurrent(attribute) == DIFFERENT
        && !(HibernateEvents.mayHaveRunBulkStatement(context.session)
            && values.compare(attribute.type(), entity.current(attribute), stored, true) == SAME);
  }
}
