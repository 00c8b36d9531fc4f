package dev.distlock.internal.reads;

import dev.distlock.internal.call.ReadGuard;
import java.sql.Connection;
import java.util.IdentityHashMap;

/** What is known, as a key is taken, of the reads that will follow. */
public final class LockedReads {

  public final String key;
  public final MethodTransaction method;
  public final StaleReadCheck stale;

  private final IdentityHashMap<Connection, Snapshot> snapshots = new IdentityHashMap<>();

  LockedReads(String key, MethodTransaction method) {
    this.key = key;
    this.method = method;
    stale = new StaleReadCheck(key);
  }

  /**
   * Adds the connection of an open transaction.
   *
   * @param joined whether the method joins that transaction, and so means to use the database
   */
  void use(Connection connection, boolean joined) {
    Snapshot snapshot = Snapshot.of(connection);
    if (snapshot == Snapshot.TAKEN && joined && !Snapshot.onlyRefreshHasRead(connection)) {
      throw stale.refusal();
    }
    snapshots.put(connection, snapshot);
  }

  public Snapshot snapshotOf(Connection connection) {
    return snapshots.getOrDefault(connection, Snapshot.NONE);
  }

  ReadGuard.Check watch() {
    snapshots.values().removeIf(snapshot -> snapshot != Snapshot.TAKEN);
    snapshots.keySet().forEach(connection -> stale.add(new StatementWatch(connection)));
    return snapshots.isEmpty() ? ReadGuard.Check.NONE : stale;
  }
}
