package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Copies the rows of one mapped collection, in no order, and compares such copies. */
@SuppressWarnings({"deprecation", "removal"}) // The types that dirty checking uses.
record CollectionContents(CollectionPersister role, Values values) {

  /** The index counts only for a map or an ordered list. */
  record Row(@Nullable Object index, Object element) {}

  /** Takes an attribute's value, or Hibernate's snapshot of one, which is a map for a set. */
  List<Row> rowsOf(@Nullable Object collection) {
    List<Row> rows = new ArrayList<>();
    if (collection instanceof Map<?, ?> map) {
      map.forEach((index, element) -> add(rows, index, element));
    } else if (collection instanceof Collection<?> elements) {
      int position = 0;
      for (Object element : elements) {
        add(rows, position++, element);
      }
    }
    return rows;
  }

  /** An empty element has no row. */
  void add(List<Row> rows, @Nullable Object index, @Nullable Object element) {
    if (element != null && values.compare(role.getElementType(), element, null, false) != SAME) {
      rows.add(new Row(index, values.copy(role.getElementType(), element)));
    }
  }

  /**
   * Returns the elements of the rows that only one of the two has.
   *
   * @param written whether the others are these rows as the database stored them
   */
  List<Object> differences(List<Row> rows, List<Row> others, boolean written) {
    Map<Integer, List<Row>> unmatched = others.stream().collect(groupingBy(this::hash));
    List<Object> differing = new ArrayList<>();
    for (Row row : rows) {
      List<Row> candidates = unmatched.getOrDefault(hash(row), List.of());
      IntStream.range(0, candidates.size())
          .filter(i -> !differ(row, candidates.get(i), written))
          .findFirst()
          .ifPresentOrElse(candidates::remove, () -> differing.add(row.element));
    }
    unmatched.values().forEach(rest -> rest.forEach(row -> differing.add(row.element)));
    return differing;
  }

  /** Equal for rows that may be alike. */
  private int hash(Row row) {
    Type type = role.getElementType();
    Object plain = type.isEntityType() ? values.idOf(row.element) : row.element;
    if (plain instanceof String text
        && !(type instanceof BasicType<?> basic && basic.getValueConverter() != null)) {
      return text.stripTrailing().hashCode();
    }
    return plain instanceof Long || plain instanceof Integer || plain instanceof UUID
        ? plain.hashCode()
        : 0;
  }

  private boolean differ(Row mine, Row other, boolean written) {
    return (role.hasIndex()
            && values.compare(role.getIndexType(), mine.index, other.index, written) == DIFFERENT)
        || values.compare(role.getElementType(), mine.element, other.element, written) == DIFFERENT;
  }
}
