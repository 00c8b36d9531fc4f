package dev.distlock.internal.reads;

import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;

/**
 * The view of a writing REPEATABLE READ transaction on MySQL or MariaDB. It is fixed at the first
 * read, yet the transaction may overwrite newer rows. PostgreSQL refuses such a write by itself.
 *
 * <p>Nothing here sends a SELECT, which an enclosing lock would count as a read.
 *
 * @param isTaken whether the transaction has touched a table
 */
record MySqlSnapshot(Connection connection, boolean isTaken) {

  private static final int ER_CANT_CHANGE_TX_CHARACTERISTICS = 1568;
  private static final String SETTINGS =
      "show session variables where variable_name in"
          + " ('transaction_isolation', 'tx_isolation', 'in_transaction')";

  /** Returns the snapshots of the thread's transaction. */
  static List<MySqlSnapshot> among(List<Object> resources) {
    if (!isActualTransactionActive()
        || !isSynchronizationActive()
        || isCurrentTransactionReadOnly()) {
      return List.of();
    }
    List<MySqlSnapshot> snapshots = new ArrayList<>(1);
    try {
      for (Object resource : resources) {
        if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
          addIfRepeatable(holder.getConnection(), snapshots);
        }
      }
    } catch (SQLException e) {
      throw failure(e);
    }
    return snapshots;
  }

  private static void addIfRepeatable(Connection connection, List<MySqlSnapshot> snapshots)
      throws SQLException {
    String product =
        isUnopened(connection) ? "" : connection.getMetaData().getDatabaseProductName();
    boolean mariaDb = product.equals("MariaDB");
    if (mariaDb || product.equals("MySQL")) {
      // MariaDB's driver logs each error, so it is spared the probe.
      boolean probed = !mariaDb && probe(connection);
      Map<String, String> settings = show(connection, SETTINGS);
      if (settings.containsValue("REPEATABLE-READ")) {
        boolean taken = mariaDb ? "1".equals(settings.get("in_transaction")) : probed;
        snapshots.add(new MySqlSnapshot(connection, taken));
      }
    }
  }

  /**
   * Opening a lazy connection would pick its route before the method has set one. Only its text
   * tells whether it is open.
   */
  private static boolean isUnopened(Connection connection) {
    return connection instanceof ConnectionProxy
        && connection.toString().startsWith("Lazy Connection proxy");
  }

  /** The statement changes nothing here, and is refused once a table has been touched. */
  private static boolean probe(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("set transaction read write");
      return false;
    } catch (SQLException e) {
      if (e.getErrorCode() == ER_CANT_CHANGE_TX_CHARACTERISTICS) {
        return true;
      }
      throw e;
    }
  }

  /** Returns a test of whether the connection has run a SELECT from now on. */
  BooleanSupplier watch() {
    Map<String, String> before = selects();
    return () -> !selects().equals(before);
  }

  private Map<String, String> selects() {
    try {
      return show(connection, "show session status like 'Com_select'");
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private static Map<String, String> show(Connection connection, String sql) throws SQLException {
    Map<String, String> values = new HashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        values.put(rows.getString(1), rows.getString(2));
      }
    }
    return values;
  }

  private static UncategorizedSQLException failure(SQLException e) {
    return new UncategorizedSQLException("Checking a lock's freshReads", null, e);
  }
}
