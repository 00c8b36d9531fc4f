package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.EntityNotes.entryOf;
import static org.hibernate.event.spi.EventType.AUTO_FLUSH;
import static org.hibernate.event.spi.EventType.FLUSH;
import static org.hibernate.event.spi.EventType.FLUSH_ENTITY;
import static org.hibernate.event.spi.EventType.INIT_COLLECTION;
import static org.hibernate.event.spi.EventType.LOAD;
import static org.hibernate.event.spi.EventType.POST_COLLECTION_RECREATE;
import static org.hibernate.event.spi.EventType.POST_COLLECTION_UPDATE;
import static org.hibernate.event.spi.EventType.POST_LOAD;

import java.lang.StackWalker.StackFrame;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.hibernate.StaleObjectStateException;
import org.hibernate.collection.spi.AbstractPersistentCollection;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.OptimisticLockStyle;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.AbstractCollectionEvent;
import org.hibernate.event.spi.AutoFlushEvent;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.FlushEntityEvent;
import org.hibernate.event.spi.InitializeCollectionEvent;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;
import org.hibernate.event.spi.LoadEventListener.LoadType;
import org.hibernate.event.spi.PostCollectionRecreateEvent;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Notes where a context's data came from, in {@link SessionNotes} and {@link EntityNotes}. Without
 * that, a refresh could not tell another writer's change from the context's own.
 */
final class HibernateEvents {

  private static final Set<SessionFactoryImplementor> FACTORIES =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private HibernateEvents() {}

  /** Safe to repeat. */
  static void listenTo(SessionFactoryImplementor factory) {
    if (!FACTORIES.add(factory)) {
      return;
    }
    EventListenerRegistry events = factory.getEventEngine().getListenerRegistry();
    events.prependListeners(LOAD, HibernateEvents::beforeLoad);
    events.appendListeners(LOAD, (event, type) -> SessionNotes.of(event.getSession()).loaders--);
    events.prependListeners(INIT_COLLECTION, HibernateEvents::beforeLazyCollection);
    events.appendListeners(INIT_COLLECTION, event -> SessionNotes.of(event.getSession()).loaders--);
    events.prependListeners(POST_LOAD, HibernateEvents::loaded);
    events.prependListeners(FLUSH, event -> SessionNotes.of(event.getSession()).used());
    events.prependListeners(AUTO_FLUSH, event -> SessionNotes.of(event.getSession()).used());
    events.appendListeners(AUTO_FLUSH, HibernateEvents::beforeStatement);
    events.appendListeners(FLUSH_ENTITY, HibernateEvents::flushing);
    events.appendListeners(POST_COLLECTION_UPDATE, HibernateEvents::wrote);
    events.appendListeners(POST_COLLECTION_RECREATE, HibernateEvents::wrote);
  }

  private static void beforeLoad(LoadEvent event, LoadType type) {
    SessionNotes session = SessionNotes.of(event.getSession());
    if (LoadEventListener.GET.equals(type)) {
      session.finds++;
      session.used();
    }
    session.loaders++;
  }

  private static void loaded(PostLoadEvent event) {
    EntityEntry entry = entryOf(event.getSession(), event.getEntity());
    if (entry == null || EntityNotes.of(entry).isReloaded) {
      return;
    }
    EntityNotes notes = EntityNotes.of(entry);
    notes.stateAsRead = entry.getLoadedState();
    notes.wasVisible = SessionNotes.of(event.getSession()).loaders > 0;
    if (notes.wasVisible && event.getPersister().hasCollections()) {
      noteEager(
          event.getSession(), event.getPersister().getPropertyTypes(), entry.getLoadedState());
    }
  }

  private static void noteEager(EventSource session, Type[] types, Object[] values) {
    for (int i = 0; i < types.length; i++) {
      if (types[i] instanceof ComponentType part && part.getReturnedClass().isInstance(values[i])) {
        noteEager(session, part.getSubtypes(), part.getPropertyValues(values[i]));
      } else if (values[i] instanceof PersistentCollection<?> eager
          && eager.wasInitialized()
          // A loader that has thrown is still counted.
          && isInside(Integer.MAX_VALUE, "onLoad", "onInitializeCollection")) {
        noteWhole(session, eager);
      }
    }
  }

  private static boolean isInside(int depth, String... methods) {
    Predicate<StackFrame> matches = frame -> List.of(methods).contains(frame.getMethodName());
    return StackWalker.getInstance().walk(frames -> frames.limit(depth).anyMatch(matches));
  }

  private static void beforeLazyCollection(InitializeCollectionEvent event) {
    EventSource session = event.getSession();
    PersistenceContext context = session.getPersistenceContextInternal();
    SessionNotes.of(session).loaders++;
    CollectionEntry asked = context.getCollectionEntry(event.getCollection());
    CollectionPersister role = asked == null ? null : asked.getLoadedPersister();
    if (role == null) {
      return;
    }
    for (Object key : keysLoadedWith(event, role)) {
      var lazy = key == null ? null : context.getCollection(new CollectionKey(role, key));
      if (lazy != null && !lazy.wasInitialized()) {
        noteWhole(session, lazy);
      }
    }
  }

  /** With batch or subselect fetching, Hibernate loads other owners' collections too. */
  private static List<@Nullable Object> keysLoadedWith(
      InitializeCollectionEvent event, CollectionPersister role) {
    var settings = event.getSession().getLoadQueryInfluencers();
    var queue = event.getSession().getPersistenceContextInternal().getBatchFetchQueue();
    Object key = event.getCollection().getKey();
    EntityEntry owner = entryOf(event.getSession(), event.getCollection().getOwner());
    var subselect = owner == null ? null : queue.getSubselect(owner.getEntityKey());
    if (!role.hasCache() && subselect != null && settings.effectiveSubselectFetchEnabled(role)) {
      return subselect.getResultingEntityKeys().stream().map(EntityKey::getIdentifier).toList();
    }
    int size = role.hasCache() ? 1 : settings.effectiveBatchSize(role);
    return size > 1 ? Arrays.asList(queue.getCollectionBatch(role, key, size)) : Arrays.asList(key);
  }

  private static void noteWhole(EventSource session, PersistentCollection<?> collection) {
    EntityEntry owner = entryOf(session, collection.getOwner());
    CollectionEntry entry = session.getPersistenceContextInternal().getCollectionEntry(collection);
    CollectionPersister role = entry == null ? null : entry.getLoadedPersister();
    Set<String> filters = session.getLoadQueryInfluencers().getEnabledFilterNames();
    if (owner != null
        && role != null
        && (StoredRows.TENANT_FILTER.containsAll(filters)
            || !role.isAffectedByEnabledFilters(session))) {
      EntityNotes.of(owner).wholeCollections.put(role, collection);
    }
  }

  /** Hibernate has no event for a bulk statement, but does flush its tables first. */
  private static void beforeStatement(AutoFlushEvent event) {
    if (mayHaveRunBulkStatement(event.getSession()) && isInside(17, "executeUpdate")) {
      SessionNotes.of(event.getSession()).bulkTables.addAll(event.getQuerySpaces());
    }
  }

  /** Each {@code executeUpdate} leaves an action for the end of the transaction. */
  static boolean mayHaveRunBulkStatement(EventSource session) {
    return session.getActionQueue().hasAfterTransactionActions();
  }

  private static void flushing(FlushEntityEvent event) {
    EntityEntry entry = event.getEntityEntry();
    int[] dirty = event.getDirtyProperties();
    if (dirty == null && entry.getStatus() != Status.DELETED) {
      return;
    }
    SessionNotes.of(event.getSession()).hasFlushedAChange = true;
    // The refresh has replaced the old values with which the write would have failed by itself.
    EntityNotes notes = entry.getExtraState(EntityNotes.class);
    if (notes != null
        && !notes.refreshed.isEmpty()
        && (dirty == null
            || entry.getPersister().optimisticLockStyle() == OptimisticLockStyle.ALL
            || Arrays.stream(dirty).anyMatch(notes.refreshed::get))) {
      throw new StaleObjectStateException(entry.getEntityName(), entry.getId());
    }
  }

  /** A stateless session fires this event too, and then {@code event.getSession()} throws. */
  private static void wrote(AbstractCollectionEvent event) {
    if (event.getCollection() instanceof AbstractPersistentCollection<?> collection
        && collection.getSession() instanceof EventSource session) {
      EntityEntry owner = entryOf(session, event.getAffectedOwnerOrNull());
      if (owner != null) {
        EntityNotes.of(owner).wroteCollection = true;
      }
      if (event instanceof PostCollectionRecreateEvent) {
        noteWhole(session, collection);
      }
    }
  }
}
