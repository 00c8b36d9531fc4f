package dev.distlock.internal.reads.hibernate;

import dev.distlock.internal.Text;
import dev.distlock.internal.call.TakenKey;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.hibernate.LockMode;
import org.hibernate.engine.OptimisticLockStyle;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Knows which entities may be stale under a key that is held now. Marking calls no getter, runs no
 * SQL and obtains no connection.
 *
 * <p>Keys are numbered as they are taken, and each entity's entry remembers the first key that
 * found it loaded. So the entity is <em>marked</em> while its session has that key or a later one.
 * Hibernate makes a new entry when it reads an entity again, which ends the mark.
 */
final class Marks {

  private static final Log LOG = LogFactory.getLog(Marks.class);

  private final AtomicLong numbers = new AtomicLong();
  private final HeldKeys afterLoading = new HeldKeys();
  private final HeldKeys inOldSnapshot = new HeldKeys();

  /** Marks the entities that the session has now, until the key is freed. */
  void markLoaded(SessionImplementor session, TakenKey key) {
    long number = numbers.incrementAndGet();
    Set<String> types = LOG.isDebugEnabled() ? new TreeSet<>() : null;
    boolean markedAny = false;
    for (var loaded : session.getPersistenceContextInternal().reentrantSafeEntityEntries()) {
      EntityEntry entry = loaded.getValue();
      if (!needsCheck(entry.getPersister())) {
        continue;
      }
      if (isWrittenByOpenTransaction(entry)) {
        Mark.of(entry).clear();
        continue;
      }
      Mark.of(entry).foundBy(number);
      markedAny = true;
      if (types != null) {
        types.add(entry.getEntityName());
      }
    }
    if (markedAny) {
      afterLoading.add(session, new NumberedKey(number, key));
    }
    if (markedAny && types != null) {
      LOG.debug(
          "Lock %s was taken by %s after its thread had loaded these entities: %s"
              .formatted(Text.quote(key.key()), key.method(), String.join(", ", types)));
    }
  }

  /** Marks every entity of the session, whenever it is loaded, until the key is freed. */
  void markAll(SessionImplementor session, TakenKey key) {
    inOldSnapshot.add(session, new NumberedKey(numbers.incrementAndGet(), key));
  }

  boolean isEmpty() {
    return afterLoading.isEmpty() && inOldSnapshot.isEmpty();
  }

  /** Returns the latest key that is held, and was taken after the entity was loaded. */
  @Nullable TakenKey keyTakenAfterLoading(SessionImplementor session, EntityEntry entry) {
    NumberedKey latest = afterLoading.latest(session);
    Mark mark = entry.getExtraState(Mark.class);
    return latest != null && mark != null && mark.firstKey <= latest.number() ? latest.key() : null;
  }

  /** Returns the latest key that is held, and was taken when the session had an old snapshot. */
  @Nullable TakenKey keyTakenInOldSnapshot(SessionImplementor session, EntityEntry entry) {
    NumberedKey latest = inOldSnapshot.latest(session);
    return latest != null && needsCheck(entry.getPersister()) && !isWrittenByOpenTransaction(entry)
        ? latest.key()
        : null;
  }

  /** With optimistic locking, a stale write fails by itself. */
  private static boolean needsCheck(EntityPersister type) {
    OptimisticLockStyle style = type.optimisticLockStyle();
    boolean comparesColumns =
        style == OptimisticLockStyle.ALL || style == OptimisticLockStyle.DIRTY;
    return type.isMutable() && !type.isVersioned() && !comparesColumns;
  }

  /** The database has locked such a row, or has yet to get it, so nobody else has changed it. */
  private static boolean isWrittenByOpenTransaction(EntityEntry entry) {
    return entry.getLockMode() == LockMode.WRITE || !entry.isExistsInDatabase();
  }

  private record NumberedKey(long number, TakenKey key) {}

  /** The keys of each session, in the order taken. Any thread may free one. */
  private static final class HeldKeys {

    private final Map<SessionImplementor, Deque<NumberedKey>> bySession = new ConcurrentHashMap<>();

    void add(SessionImplementor session, NumberedKey key) {
      bySession.compute(
          session,
          (same, before) -> {
            Deque<NumberedKey> keys = before != null ? before : new ConcurrentLinkedDeque<>();
            keys.addLast(key);
            return keys;
          });
      key.key().whenFreed(() -> remove(session, key));
    }

    private void remove(SessionImplementor session, NumberedKey key) {
      bySession.computeIfPresent(
          session,
          (same, keys) -> {
            keys.remove(key);
            return keys.isEmpty() ? null : keys;
          });
    }

    @Nullable NumberedKey latest(SessionImplementor session) {
      Deque<NumberedKey> keys = bySession.get(session);
      return keys == null ? null : keys.peekLast();
    }

    boolean isEmpty() {
      return bySession.isEmpty();
    }
  }

  /** Hibernate keeps this with an entity's entry, and drops it with that entry. */
  private static final class Mark implements EntityEntryExtraState {

    private static final long NO_KEY = Long.MAX_VALUE;

    private long firstKey = NO_KEY;

    /** An entry points to one extra state, which must lead to any that are added later. */
    private @Nullable EntityEntryExtraState next;

    static Mark of(EntityEntry entry) {
      Mark mark = entry.getExtraState(Mark.class);
      if (mark == null) {
        mark = new Mark();
        entry.addExtraState(mark);
      }
      return mark;
    }

    void foundBy(long key) {
      firstKey = Math.min(firstKey, key);
    }

    void clear() {
      firstKey = NO_KEY;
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
      if (next == null) {
        return null;
      }
      return type.isInstance(next) ? type.cast(next) : next.getExtraState(type);
    }
  }
}
