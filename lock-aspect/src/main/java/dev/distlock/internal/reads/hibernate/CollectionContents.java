package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** A copy of the rows of one mapped collection, in no order, to be compared with another. */
final class CollectionContents {

  private record Row(@Nullable Object index, Object element) {}

  private final EventSource session;
  private final Values values;
  private final Type elementType;
  private final @Nullable Type indexType;
  private final List<Row> rows = new ArrayList<>();

  @SuppressWarnings({"deprecation", "removal"}) // The types that dirty checking uses.
  CollectionContents(CollectionPersister role, EventSource session) {
    this.session = session;
    values = new Values(session);
    elementType = role.getElementType();
    indexType = role.hasIndex() ? role.getIndexType() : null;
  }

  /** Takes an attribute's value, or Hibernate's snapshot of one, which is a map for a set. */
  static CollectionContents of(
      CollectionPersister role, EventSource session, @Nullable Object collection) {
    var contents = new CollectionContents(role, session);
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

  /** The index counts only for a map or an ordered list. An empty element has no row. */
  void add(@Nullable Object index, @Nullable Object element) {
    if (element != null && values.compare(elementType, element, null, false) != SAME) {
      rows.add(new Row(index, elementType.deepCopy(element, session.getFactory())));
    }
  }

  /**
   * Returns the elements of the rows that only one of the two has.
   *
   * @param written whether the others are these rows as the database stored them
   */
  List<Object> differences(CollectionContents other, boolean written) {
    Map<Integer, List<Row>> unmatched =
        other.rows.stream().collect(groupingBy(row -> values.hash(elementType, row.element)));
    List<Object> differing = new ArrayList<>();
    for (Row row : rows) {
      List<Row> candidates =
          unmatched.getOrDefault(values.hash(elementType, row.element), List.of());
      int match = 0;
      while (match < candidates.size() && differ(row, candidates.get(match), written)) {
        match++;
      }
      if (match < candidates.size()) {
        candidates.remove(match);
      } else {
        differing.add(row.element);
      }
    }
    unmatched.values().forEach(rest -> rest.forEach(row -> differing.add(row.element)));
    return differing;
  }

  private boolean differ(Row mine, Row other, boolean written) {
    return (indexType != null
            && values.compare(indexType, mine.index, other.index, written) == DIFFERENT)
        || values.compare(elementType, mine.element, other.element, written) == DIFFERENT;
  }
}
