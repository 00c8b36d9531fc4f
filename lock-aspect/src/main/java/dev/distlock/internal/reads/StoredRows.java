package dev.distlock.internal.reads;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FlushModeType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.Filter;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.EntityType;
import org.hibernate.type.ManyToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the database holds for loaded entities of one type. It selects attributes, since the
 * session would answer a query for the entities with those it has. Each row starts with the id.
 */
final class StoredRows {

  /** SQL Server takes the fewest, 2,100. */
  private static final int MAX_PARAMETERS = 2000;

  private final SessionImplementor session;
  private final EntityPersister persister;

  StoredRows(SessionImplementor session, EntityPersister persister) {
    this.session = session;
    this.persister = persister;
  }

  /** Returns one row for each entity that still exists, with values to {@link #resolve}. */
  Map<LoadedEntity, List<Object[]>> values(
      List<LoadedEntity> entities, List<EntityAttribute> attributes) {
    var selections = new StringBuilder();
    var joins = new StringBuilder();
    for (int i = 0; i < attributes.size(); i++) {
      String path = "e." + attributes.get(i).path();
      if (isPlainForeignKey(attributes.get(i).type())) {
        // Hibernate 6 cannot select fk() alone, and id() may join, and so drop the row.
        selections.append(", coalesce(fk(%s), fk(%s))".formatted(path, path));
      } else if (attributes.get(i).type().isEntityType()) {
        selections.append(", j").append(i);
        joins.append(" left join ").append(path).append(" j").append(i);
      } else {
        selections.append(", ").append(path);
      }
    }
    // A row that a filter hides must not pass for deleted.
    Map<String, Filter> filters = session.getLoadQueryInfluencers().getEnabledFilters();
    Map<String, Filter> enabled = Map.copyOf(filters);
    filters.clear();
    try {
      return select(selections.toString(), joins.toString(), entities);
    } finally {
      filters.putAll(enabled);
    }
  }

  /** Such a reference is read without its target, which stays lazy. */
  private boolean isPlainForeignKey(Type type) {
    return type instanceof ManyToOneType reference
        && reference.isReferenceToPrimaryKey()
        && !reference
            .getAssociatedEntityPersister(session.getFactory())
            .getIdentifierType()
            .isComponentType();
  }

  /** A reference that was loaded stays so: the caller may read it after the session has closed. */
  @Nullable Object resolve(
      LoadedEntity entity, EntityAttribute attribute, @Nullable Object selected) {
    if (selected == null
        || !(attribute.type() instanceof EntityType type)
        || !isPlainForeignKey(type)) {
      return selected;
    }
    Object old = entity.loaded(attribute);
    EntityManagerFactory factory = session.getFactory();
    if (old != null && selected.equals(factory.getPersistenceUnitUtil().getIdentifier(old))) {
      return old;
    }
    String target = type.getAssociatedEntityName();
    Object found =
        Hibernate.isInitialized(old) ? session.internalLoad(target, selected, true, true) : null;
    // A target that is only hidden gets a proxy: null would erase the key at the next update.
    return found != null || old == null
        ? found
        : session.internalLoad(target, selected, false, false);
  }

  /** Returns a row for each element of a collection: id, element and any index. */
  Map<LoadedEntity, List<Object[]>> elements(
      List<LoadedEntity> owners, EntityAttribute collection, CollectionPersister role) {
    int base = role.getAttributeMapping().getIndexMetadata().getListIndexBase();
    String index = !role.hasIndex() ? "" : base > 0 ? ", index(c) - " + base : ", index(c)";
    return select(", c" + index, " join e." + collection.path() + " c", owners);
  }

  private Map<LoadedEntity, List<Object[]>> select(
      String selections, String joins, List<LoadedEntity> entities) {
    String hql =
        "select id(e)%s from %s e%s where id(e) in :ids"
            .formatted(selections, persister.getEntityName(), joins);
    int batch = MAX_PARAMETERS / persister.getIdentifierMapping().getJdbcTypeCount();
    Map<LoadedEntity, List<Object[]>> rows = new HashMap<>();
    for (int from = 0; from < entities.size(); from += batch) {
      rows.putAll(select(hql, entities.subList(from, Math.min(from + batch, entities.size()))));
    }
    return rows;
  }

  private Map<LoadedEntity, List<Object[]>> select(String hql, List<LoadedEntity> entities) {
    EntityManager manager = session; // Session's own methods differ between versions.
    List<Object[]> found =
        manager
            .createQuery(hql, Object[].class)
            .setFlushMode(FlushModeType.COMMIT)
            .setParameter("ids", entities.stream().map(entity -> entity.entry.getId()).toList())
            .getResultList();
    Map<EntityKey, LoadedEntity> byId = new HashMap<>();
    entities.forEach(entity -> byId.put(entity.entry.getEntityKey(), entity));
    Map<LoadedEntity, List<Object[]>> rows = new HashMap<>();
    for (Object[] row : found) {
      LoadedEntity entity =
          entities.size() == 1
              ? entities.get(0)
              : byId.get(session.generateEntityKey(row[0], persister));
      if (entity == null) {
        // The database spells an id its own way, as a padded CHAR, so only it can match them.
        entities.forEach(each -> rows.putAll(select(hql, List.of(each))));
        return rows;
      }
      rows.computeIfAbsent(entity, first -> new ArrayList<>(1)).add(row);
    }
    return rows;
  }
}
