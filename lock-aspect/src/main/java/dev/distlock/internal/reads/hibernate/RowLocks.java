package dev.distlock.internal.reads.hibernate;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.dialect.Dialect;
import org.hibernate.dialect.H2Dialect;
import org.hibernate.dialect.MySQLDialect;
import org.hibernate.dialect.PostgreSQLDialect;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.PreUpdateEvent;
import org.hibernate.persister.entity.EntityPersister;

/** Chooses the clause with which a SELECT takes the same row lock as the UPDATE that follows it. */
final class RowLocks {

  private static final String FOR_UPDATE = "for update";

  /** One row for each column of a unique index, or a single row if there is no such column. */
  private static final String DESCRIBE =
      "select c.relkind, a.attname from pg_catalog.pg_class c"
          + " left join pg_catalog.pg_index i on i.indrelid = c.oid and i.indisunique"
          + " and i.indpred is null and i.indexprs is null"
          + " left join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = any(i.indkey)"
          + " where c.oid = pg_catalog.to_regclass(?)";

  /** The columns' names are in lower case. */
  private record PostgresTable(boolean isView, Set<String> uniqueColumns) {}

  private final Map<String, PostgresTable> tables = new ConcurrentHashMap<>();

  /** Empty where no such clause is known. */
  Optional<String> clauseFor(PreUpdateEvent update, String table, SessionImplementor session) {
    Dialect dialect = session.getJdbcServices().getDialect();
    if (dialect instanceof MySQLDialect || dialect instanceof H2Dialect) {
      return Optional.of(FOR_UPDATE);
    }
    if (!(dialect instanceof PostgreSQLDialect)) {
      return Optional.empty();
    }
    PostgresTable known = tables.get(table);
    if (known == null) {
      known = session.doReturningWork(connection -> describe(table, connection));
      tables.put(table, known);
    }
    // A view that a trigger makes writable may refuse every row lock.
    if (known.isView()) {
      return Optional.empty();
    }
    // A stronger lock would wait for each transaction that has inserted a child of this row. A
    // weaker
    // one would have to be upgraded by the UPDATE, and could deadlock with such a transaction.
    return Optional.of(
        changesAny(known.uniqueColumns(), update, session) ? FOR_UPDATE : "for no key update");
  }

  private static PostgresTable describe(String table, Connection connection) throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(DESCRIBE)) {
      query.setString(1, table);
      boolean isView = false;
      Set<String> unique = new HashSet<>();
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          isView = rows.getString(1).equals("v");
          Optional.ofNullable(rows.getString(2)).map(RowLocks::plain).ifPresent(unique::add);
        }
      }
      return new PostgresTable(isView, Set.copyOf(unique));
    }
  }

  private static boolean changesAny(
      Set<String> columns, PreUpdateEvent update, SessionImplementor session) {
    EntityPersister entity = update.getPersister();
    int[] changed =
        entity.findDirty(update.getState(), update.getOldState(), update.getEntity(), session);
    Set<String> written = new HashSet<>();
    for (int i = 0; changed != null && i < changed.length; i++) {
      entity
          .getAttributeMapping(changed[i])
          .forEachSelectable(
              (index, column) -> written.add(plain(column.getSelectionExpression())));
    }
    return !Collections.disjoint(columns, written);
  }

  private static String plain(String column) {
    return column.replace("\"", "").toLowerCase(Locale.ROOT);
  }
}
