package dev.distlock.internal.reads.hibernate;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.SessionEventListener;
import org.hibernate.event.spi.EventSource;

/** What {@link HibernateEvents} has seen of one session on this thread. */
@SuppressWarnings("serial")
final class SessionNotes implements SessionEventListener {

  private static final ThreadLocal<Map<EventSource, SessionNotes>> ALL =
      ThreadLocal.withInitial(WeakHashMap::new);

  /** The tables of the open transaction's JPQL updates and deletes. */
  final Set<String> bulkTables = new HashSet<>();

  int finds;

  /** How many of Hibernate's own loaders are running. Unlike a query, those load no part alone. */
  int loaders;

  boolean hasFlushedAChange;

  /**
   * A refresh that awaits the next find, query or flush. It refers to the session, and so must not
   * outlive the transaction.
   */
  Runnable postponed = () -> {};

  private SessionNotes(EventSource session) {
    session.addEventListeners(this);
  }

  static SessionNotes of(EventSource session) {
    return ALL.get().computeIfAbsent(session, SessionNotes::new);
  }

  void used() {
    Runnable refresh = postponed;
    postponed = () -> {};
    refresh.run();
  }

  @Override
  public void transactionCompletion(boolean successful) {
    bulkTables.clear();
    postponed = () -> {};
  }
}
