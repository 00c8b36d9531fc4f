package dev.distlock.internal.reads;

import jakarta.persistence.EntityManagerFactory;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.type.CollectionType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** A copy of the rows of one mapped collection, in no order, to be compared with another. */
final class CollectionContents {

  private final CollectionType type;
  private final SessionFactoryImplementor factory;
  private final Type elementType;
  private final boolean indexed;
  private final Map<Row, Integer> rows = new HashMap<>();

  CollectionContents(CollectionType type, SessionFactoryImplementor factory) {
    this.type = type;
    this.factory = factory;
    elementType = type.getElementType(factory);
    indexed = factory.getMappingMetamodel().getCollectionDescriptor(type.getRole()).hasIndex();
  }

  /** Takes an attribute's value, or Hibernate's snapshot of one, which is a map for a set. */
  static CollectionContents of(
      CollectionType type, SessionFactoryImplementor factory, @Nullable Object collection) {
    var contents = new CollectionContents(type, factory);
    if (collection instanceof Map<?, ?> map) {
      map.forEach(contents::add);
    } else if (collection instanceof Collection<?> elements) {
      int position = 0;
      for (Object element : elements) {
        contents.add(position++, element);
      }
    }
    return contents;
  }

  /** The index counts only for a map or an ordered list. A null element has no row. */
  void add(@Nullable Object index, @Nullable Object element) {
    if (element != null) {
      Object copy = elementType.deepCopy(element, factory);
      rows.merge(new Row(indexed ? Hibernate.unproxy(index) : null, copy), 1, Integer::sum);
    }
  }

  boolean matches(CollectionContents other) {
    return rows.equals(other.rows);
  }

  boolean matches(@Nullable Object collection) {
    return matches(of(type, factory, collection));
  }

  /**
   * Whether these rows differ from the loaded ones only as the current collection does. The
   * caller's own child is in the database before the flush, if the database generates its id.
   */
  boolean isBetween(CollectionContents loaded, @Nullable Object current) {
    Set<Row> wanted = of(type, factory, current).rows.keySet();
    return rows.keySet().stream()
            .allMatch(row -> loaded.rows.containsKey(row) || wanted.contains(row))
        && loaded.rows.keySet().stream()
            .allMatch(row -> rows.containsKey(row) || !wanted.contains(row));
  }

  private final class Row {
    private final @Nullable Object index;
    private final Object element;

    Row(@Nullable Object index, Object element) {
      this.index = index;
      this.element = element;
    }

    @Override
    public boolean equals(@Nullable Object other) {

      return other instanceof Row row
          && Objects.equals(index, row.index)
          && EntityAttribute.same(elementType, element, row.element, factory);
    }

    /** Only the hash of an id, or of a plain value, is sure to agree with the comparison. */
    @Override
    public int hashCode() {
      if (elementType.isEntityType()) {
        EntityManagerFactory jpa = factory;
        return Arrays.deepHashCode(
            new Object[] {jpa.getPersistenceUnitUtil().getIdentifier(element)});
      }
      return element instanceof Comparable ? elementType.getHashCode(element) : 0;
    }
  }
}
