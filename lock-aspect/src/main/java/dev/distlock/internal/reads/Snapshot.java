package dev.distlock.internal.reads;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import java.sql.Connection;
import java.util.Map;
import java.util.Optional;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * The view of a REPEATABLE READ transaction on MySQL or MariaDB. It is fixed at the first read, yet
 * the transaction may overwrite newer rows.
 */
public enum Snapshot {
  /** Another database, or another isolation level. */
  NONE,
  /** The transaction has not touched a table, or has not even opened its connection. */
  NOT_YET,
  TAKEN;

  static Snapshot of(Connection connection) {
    // Opening a lazy connection would pick its route before the method has set one. Only its text
    // tells whether it is open.
    if (connection instanceof ConnectionProxy
        && connection.toString().startsWith("Lazy Connection proxy")) {
      return NOT_YET;
    }
    return MySqlSession.of(connection).map(MySqlSession::snapshot).orElse(NONE);
  }

  /** Records that the library's own read has taken this Spring transaction's snapshot. */
  public static void takenByRefresh(Connection connection) {
    registerSynchronization(AfterRefresh.now(connection));
  }

  /** If so, the application has done nothing for which a further lock could be refused. */
  static boolean onlyRefreshHasRead(Connection connection) {
    return getSynchronizations().contains(AfterRefresh.now(connection));
  }

  private record AfterRefresh(Connection connection, Optional<Map<String, String>> counters)
      implements TransactionSynchronization {

    static AfterRefresh now(Connection connection) {
      return new AfterRefresh(connection, MySqlSession.of(connection).map(MySqlSession::counters));
    }
  }
}
