package dev.distlock.internal.reads.hibernate;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.Text;
import dev.distlock.internal.call.TakenKey;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.hibernate.StaleStateException;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.service.spi.EventListenerGroup;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PreUpdateEvent;
import org.hibernate.event.spi.PreUpdateEventListener;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Runs just before each UPDATE. If the entity is {@linkplain Marks marked}, and changes a number
 * that someone else has changed since it was loaded, the flush fails as with a {@code @Version}.
 */
final class UpdateCheck implements PreUpdateEventListener {

  private static final Log LOG = LogFactory.getLog(UpdateCheck.class);

  private static final String LOAD_UNDER_THE_LOCK =
      "Load the entity under the lock, call em.refresh on it first, or give it a @Version";

  private record Write(String method, String entity) {}

  private final Marks marks = new Marks();
  private final RowLocks rowLocks = new RowLocks();
  private final Set<Write> warnedOf = ConcurrentHashMap.newKeySet();
  private final Method sessionGetter = sessionGetter();

  private UpdateCheck() {}

  /** Returns the factory's one check, and installs it if need be. */
  static UpdateCheck of(SessionFactoryImplementor factory) {
    EventListenerGroup<PreUpdateEventListener> listeners =
        factory.getEventEngine().getListenerRegistry().getEventListenerGroup(EventType.PRE_UPDATE);
    UpdateCheck check = among(listeners);
    return check != null ? check : install(listeners);
  }

  private static synchronized UpdateCheck install(
      EventListenerGroup<PreUpdateEventListener> listeners) {
    if (among(listeners) == null) {
      listeners.appendListener(new UpdateCheck());
    }
    return requireNonNull(among(listeners));
  }

  private static @Nullable UpdateCheck among(EventListenerGroup<PreUpdateEventListener> listeners) {
    List<UpdateCheck> found = new ArrayList<>(1);
    listeners.fireEventOnEachListener(
        found,
        (listener, checks) -> {
          if (listener instanceof UpdateCheck check) {
            checks.add(check);
          }
        });
    return found.isEmpty() ? null : found.get(0);
  }

  /** Its return type changed in Hibernate 7.2, so no compiled call fits all versions. */
  static Method sessionGetter() {
    return ClassUtils.getMethod(PreUpdateEvent.class, "getSession");
  }

  Marks marks() {
    return marks;
  }

  /** Returns false, since true would skip the UPDATE in silence. */
  @Override
  public boolean onPreUpdate(PreUpdateEvent update) {
    // A stateless session keeps no old state, and has no marks.
    if (!marks.isEmpty()
        && update.getOldState() != null
        && ReflectionUtils.invokeMethod(sessionGetter, update)
            instanceof SessionImplementor session) {
      EntityEntry entry = session.getPersistenceContextInternal().getEntry(update.getEntity());
      if (entry != null) {
        check(update, session, entry);
      }
    }
    return false;
  }

  private void check(PreUpdateEvent update, SessionImplementor session, EntityEntry entry) {
    TakenKey afterLoading = marks.keyTakenAfterLoading(session, entry);
    if (afterLoading != null) {
      warnOnce(afterLoading, entry.getEntityName());
    }
    TakenKey inOldSnapshot = marks.keyTakenInOldSnapshot(session, entry);
    if (inOldSnapshot != null) {
      failIfStale(
          update,
          session,
          inOldSnapshot,
          "The request's MySQL snapshot is older than the lock, so set the pool's isolation to"
              + " READ_COMMITTED");
    } else if (afterLoading != null) {
      failIfStale(update, session, afterLoading, LOAD_UNDER_THE_LOCK);
    }
  }

  private void failIfStale(
      PreUpdateEvent update, SessionImplementor session, TakenKey key, String fix) {
    ChangedNumber stale =
        new StoredRow(update, session).firstStale(ChangedNumber.allIn(update), rowLocks);
    if (stale == null) {
      return;
    }
    String entity = update.getPersister().getEntityName();
    // As after a failed version check. A retry would otherwise load the same stale value.
    session.getFactory().getCache().evictEntityData(entity, update.getId());
    throw new StaleStateException(
        ("%s.%s was read before %s took lock %s, and has been changed in the database since, so this"
                + " UPDATE would lose that change. %s. To overwrite on purpose, set freshReads = false")
            .formatted(entity, stale.attribute(), key.method(), Text.quote(key.key()), fix));
  }

  /** This is what finds the race in a test, where nothing contends for the key. */
  private void warnOnce(TakenKey key, String entity) {
    if (warnedOf.add(new Write(key.method(), entity))) {
      LOG.warn(
          ("An entity %s was loaded before %s took lock %s, and is written under that lock. It may"
                  + " lack what the previous holder wrote. %s. This is logged once for each method"
                  + " and entity type")
              .formatted(entity, key.method(), Text.quote(key.key()), LOAD_UNDER_THE_LOCK));
    }
  }
}
