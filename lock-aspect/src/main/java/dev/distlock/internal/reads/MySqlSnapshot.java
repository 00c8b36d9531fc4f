package dev.distlock.internal.reads;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.springframework.jdbc.UncategorizedSQLException;

/**
 * The view of a REPEATABLE READ transaction on MySQL or MariaDB. It is fixed at the first read, yet
 * the transaction may overwrite newer rows. Asking about it touches no table, and so takes none.
 */
final class MySqlSnapshot {

  private static final int ER_CANT_CHANGE_TX_CHARACTERISTICS = 1568;

  /** The names that begin with {@code tx_} are those of MariaDB and older MySQL. */
  private static final String SHOW_SETTINGS =
      "show session variables where variable_name in ('in_transaction',"
          + " 'transaction_isolation', 'tx_isolation', 'transaction_read_only', 'tx_read_only')";

  private MySqlSnapshot() {}

  /** Returns whether the connection's transaction may write, and has touched a table. */
  static boolean isTakenInTransaction(Connection connection) {
    try {
      return !isUnopened(connection) && isTaken(connection);
    } catch (SQLException e) {
      return falseIfUnusable(connection, e);
    }
  }

  /** Without auto-commit, a query between two transactions takes the snapshot for the second. */
  static boolean isLeftOver(Connection connection) {
    try {
      return !isUnopened(connection) && !connection.getAutoCommit() && isTaken(connection);
    } catch (SQLException e) {
      return falseIfUnusable(connection, e);
    }
  }

  /**
   * Opening a lazy connection would pick its route before the method has set one. Only its text
   * tells whether it is open.
   */
  private static boolean isUnopened(Connection connection) {
    return connection.toString().contains("Lazy Connection proxy");
  }

  private static boolean isTaken(Connection pooled) throws SQLException {
    DatabaseMetaData driver = pooled.getMetaData();
    String product = driver.getDatabaseProductName();
    if (!product.equals("MySQL") && !product.equals("MariaDB")) {
      return false;
    }
    // The driver's own connection where the pool gives it out, since Druid's filter refuses SET.
    try (Statement statement = driver.getConnection().createStatement()) {
      Map<String, String> settings = settings(statement);
      boolean repeatableRead = settings.containsValue("REPEATABLE-READ");
      boolean readOnly = settings.containsValue("ON");
      if (!repeatableRead || readOnly) {
        return false;
      }
      // MariaDB's driver logs each error, so it is spared the statement that fails.
      return product.equals("MariaDB")
          ? "1".equals(settings.get("in_transaction"))
          : refusesNewCharacteristics(statement);
    }
  }

  private static Map<String, String> settings(Statement statement) throws SQLException {
    Map<String, String> settings = new HashMap<>();
    try (ResultSet rows = statement.executeQuery(SHOW_SETTINGS)) {
      while (rows.next()) {
        settings.put(rows.getString(1), rows.getString(2));
      }
    }
    return settings;
  }

  /** This sets what is set already, and is refused once a table has been touched. */
  private static boolean refusesNewCharacteristics(Statement statement) throws SQLException {
    try {
      statement.execute("set transaction read write");
      return false;
    } catch (SQLException e) {
      if (e.getErrorCode() == ER_CANT_CHANGE_TX_CHARACTERISTICS) {
        return true;
      }
      throw e;
    }
  }

  /**
   * A connection that runs no statement gives the method no stale data either, and the method may
   * not need it. MySQL's driver runs none while it streams a result.
   */
  private static boolean falseIfUnusable(Connection connection, SQLException e) {
    boolean broken = String.valueOf(e.getSQLState()).startsWith("08") || isClosed(connection);
    if (broken || String.valueOf(e.getMessage()).startsWith("Streaming result set")) {
      return false;
    }
    throw new UncategorizedSQLException("Checking a lock's freshReads", null, e);
  }

  private static boolean isClosed(Connection connection) {
    try {
      return connection.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }
}
