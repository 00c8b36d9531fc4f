package dev.distlock.internal.reads;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;

/** Counts a session's calls of {@code find}, which it may answer without asking the database. */
final class HibernateFinds implements LoadEventListener {

  private final Set<Object> factories = Collections.newSetFromMap(new WeakHashMap<>());

  /** The sessions that this thread has watched. */
  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<Map<Object, AtomicLong>> counts =
      ThreadLocal.withInitial(WeakHashMap::new);

  /** Returns a test of whether the session has been asked for an entity from now on. */
  BooleanSupplier watch(SessionImplementor session) {
    synchronized (factories) {
      if (factories.add(session.getFactory())) {
        session
            .getFactory()
            .getEventEngine()
            .getListenerRegistry()
            .getEventListenerGroup(EventType.LOAD)
            .appendListener(this);
      }
    }
    AtomicLong count = counts.get().computeIfAbsent(session, unseen -> new AtomicLong());
    long before = count.get();
    return () -> count.get() != before;
  }

  @Override
  public void onLoad(LoadEvent event, LoadType type) {
    AtomicLong count =
        LoadEventListener.GET.equals(type) ? counts.get().get(event.getSession()) : null;
    if (count != null) {
      count.incrementAndGet();
    }
  }
}
