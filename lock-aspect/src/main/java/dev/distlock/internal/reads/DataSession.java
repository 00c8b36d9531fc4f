package dev.distlock.internal.reads;

import dev.distlock.internal.call.TakenKey;
import java.sql.Connection;
import org.jspecify.annotations.Nullable;

/** What a data access library keeps for one transaction, or for one request. */
public interface DataSession {

  /** Returns the connection that the session has already. This never obtains one. */
  default @Nullable Connection connection() {
    return null;
  }

  /** Returns false for a session that is open between transactions, as open-in-view's is. */
  default boolean isInTransaction() {
    return true;
  }

  /** What the session has read so far may be stale for the work under this key. */
  default void distrustEarlierReads(TakenKey key) {}

  /** So may all that it goes on to read, since its connection has an old snapshot. */
  default void distrustLaterReads(TakenKey key) {}
}
