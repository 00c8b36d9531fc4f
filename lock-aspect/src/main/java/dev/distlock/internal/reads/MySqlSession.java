package dev.distlock.internal.reads;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.jdbc.UncategorizedSQLException;

/**
 * Asks MySQL or MariaDB about one session. It sends no SELECT, which a lock would count as a read.
 *
 * @param connection the driver's own where the pool gives it out, since Druid's filter refuses SET
 */
public record MySqlSession(Connection connection, boolean mariaDb) {

  private static final int ER_CANT_CHANGE_TX_CHARACTERISTICS = 1568;

  /** Empty for any other database. */
  static Optional<MySqlSession> of(Connection connection) {
    try {
      DatabaseMetaData driver = connection.getMetaData();
      String product = driver.getDatabaseProductName();
      return product.equals("MariaDB") || product.equals("MySQL")
          ? Optional.of(new MySqlSession(driver.getConnection(), product.equals("MariaDB")))
          : Optional.empty();
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** While it streams a result, MySQL's driver runs no statement: not ours, nor the method's. */
  public static boolean isStreaming(SQLException refusal) {
    return String.valueOf(refusal.getMessage()).startsWith("Streaming result set");
  }

  Snapshot snapshot() {
    Map<String, String> settings =
        show(
            "show session variables where variable_name in ('transaction_isolation', 'tx_isolation', 'in_transaction')");
    if (!settings.containsValue("REPEATABLE-READ")) {
      return Snapshot.NONE;
    }
    // MariaDB's driver logs each error, so it is spared the probe.
    boolean touched = mariaDb ? "1".equals(settings.get("in_transaction")) : probe();
    return touched ? Snapshot.TAKEN : Snapshot.NOT_YET;
  }

  /** The statement changes nothing here, and is refused once a table has been touched. */
  private boolean probe() {
    try (Statement statement = connection.createStatement()) {
      statement.execute("set transaction read write");
      return false;
    } catch (SQLException e) {
      if (e.getErrorCode() == ER_CANT_CHANGE_TX_CHARACTERISTICS) {
        return true;
      }
      throw failure(e);
    }
  }

  /** Returns how many statements of each kind the session has run. */
  Map<String, String> counters() {
    return show(
        "show session status where variable_name rlike '^Com_(select|insert|update|delete|replace)'");
  }

  /** Returns the first and the last column of each row, in order; nothing while streaming. */
  Map<String, String> show(String sql) {
    Map<String, String> values = new LinkedHashMap<>();
    try (Statement statement = connection.createStatement()) {
      ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
      while (rows != null && rows.next()) {
        values.put(rows.getString(1), rows.getString(rows.getMetaData().getColumnCount()));
      }
    } catch (SQLException e) {
      if (!isStreaming(e)) {
        throw failure(e);
      }
    }
    return values;
  }

  private static UncategorizedSQLException failure(SQLException e) {
    return new UncategorizedSQLException("Checking a lock's freshReads", null, e);
  }
}
