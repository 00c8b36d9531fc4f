package dev.distlock.internal.reads.hibernate;

import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.jspecify.annotations.Nullable;

/** What is known of one managed entity. Hibernate keeps it with the entity's entry. */
final class EntityNotes implements EntityEntryExtraState {

  /** The entry's state as it was read; null if it never was. Each update makes a new array. */
  @Nullable Object @Nullable [] stateAsRead;

  /** Whether a loader found the row, so that no {@code @SQLRestriction} hid it then. */
  boolean wasVisible;

  boolean wroteCollection;

  /** The attributes that were refreshed, of an entity whose updates compare columns. */
  @Nullable BitSet refreshed;

  private Set<Object> wholeCollections = Set.of();
  private @Nullable EntityEntryExtraState next;

  static EntityNotes of(EntityEntry entry) {
    EntityNotes notes = entry.getExtraState(EntityNotes.class);
    if (notes == null) {
      notes = new EntityNotes();
      entry.addExtraState(notes);
    }
    return notes;
  }

  /** Whether the context has written the entity. Its row may then differ with no other writer. */
  static boolean isWritten(EntityEntry entry) {
    EntityNotes notes = of(entry);
    return notes.stateAsRead != entry.getLoadedState() || notes.wroteCollection;
  }

  /** Records a collection that holds all its rows: no query or filter chose among them. */
  void addWhole(Object collection) {
    if (wholeCollections.isEmpty()) {
      wholeCollections = Collections.newSetFromMap(new IdentityHashMap<>(2));
    }
    wholeCollections.add(collection);
  }

  boolean isWhole(Object collection) {
    return !wholeCollections.isEmpty() && wholeCollections.contains(collection);
  }

  @Override
  public void addExtraState(EntityEntryExtraState state) {
    if (next == null) {
      next = state;
    } else {
      next.addExtraState(state);
    }
  }

  @Override
  public <T extends EntityEntryExtraState> @Nullable T getExtraState(Class<T> type) {
    return next == null ? null : type.isInstance(next) ? type.cast(next) : next.getExtraState(type);
  }
}
