package dev.distlock.internal.reads.hibernate;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.collection.CollectionPersister;
import org.jspecify.annotations.Nullable;

/** What is known of one managed entity. Hibernate keeps it with the entity's entry. */
final class EntityNotes implements EntityEntryExtraState {

  /** The entry's state as it was read; null if it never was. Each update makes a new array. */
  @Nullable Object @Nullable [] stateAsRead;

  /** Whether a loader found the row, so that no {@code @SQLRestriction} hid it then. */
  boolean wasVisible;

  boolean wroteCollection;

  /** Whether post-load events now come from a refresh. A real load would make a new entry. */
  boolean isReloaded;

  /** The attributes that were refreshed, of an entity whose updates compare columns. */
  final BitSet refreshed = new BitSet(0);

  /** The collections that hold all their rows: no query or filter chose among them. */
  final Map<CollectionPersister, Object> wholeCollections = new HashMap<>(0);

  /** An entry points to one extra state, which must keep those that are added after it. */
  private final List<EntityEntryExtraState> later = new ArrayList<>(0);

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

  /** Null also for a read-only entity, whose entry may be shared between sessions. */
  static @Nullable EntityEntry entryOf(EventSource session, @Nullable Object entity) {
    EntityEntry entry = session.getPersistenceContextInternal().getEntry(entity);
    return entry == null || entry.getLoadedState() == null ? null : entry;
  }

  @Override
  public void addExtraState(EntityEntryExtraState state) {
    later.add(state);
  }

  @Override
  public <T extends EntityEntryExtraState> @Nullable T getExtraState(Class<T> type) {
    return later.stream().filter(type::isInstance).map(type::cast).findFirst().orElse(null);
  }
}
