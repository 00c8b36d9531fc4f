package dev.distlock.internal.reads.hibernate;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.hibernate.annotations.SQLSelect;
import org.hibernate.engine.jdbc.spi.JdbcCoordinator;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.event.spi.PreUpdateEvent;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.metamodel.mapping.TableDetails;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.entity.UnionSubclassEntityPersister;
import org.hibernate.sql.model.TableMapping;
import org.jspecify.annotations.Nullable;

/**
 * The row that an UPDATE is about to write, in the entity's first table.
 *
 * <p>It is read with the row lock that the UPDATE would take. A plain SELECT would open MySQL's
 * snapshot, or read from an old one, and would deadlock under SERIALIZABLE.
 */
final class StoredRow {

  private static final Set<Integer> EXACT_TYPES =
      Set.of(
          Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.NUMERIC, Types.DECIMAL);

  /** One column of the UPDATE's WHERE clause. */
  private record Condition(SelectableMapping column, @Nullable Object value) {}

  private final PreUpdateEvent update;
  private final SessionImplementor session;
  private final EntityPersister entity;
  private final TableDetails table;

  StoredRow(PreUpdateEvent update, SessionImplementor session) {
    this.update = update;
    this.session = session;
    entity = update.getPersister();
    table = entity.getIdentifierTableDetails();
  }

  /** Returns a number whose column no longer has the loaded value; null if none is known. */
  @Nullable ChangedNumber firstStale(List<ChangedNumber> changed, RowLocks locks) {
    List<ChangedNumber> numbers = changed.stream().filter(each -> has(each.column())).toList();
    if (numbers.isEmpty() || hasCustomSql()) {
      return null;
    }
    return locks
        .clauseFor(update, table.getTableName(), session)
        .map(rowLock -> read(numbers, rowLock))
        .orElse(null);
  }

  private @Nullable ChangedNumber read(List<ChangedNumber> numbers, String rowLock) {
    List<Condition> where = conditions();
    String sql =
        "select %s from %s where %s %s"
            .formatted(
                numbers.stream()
                    .map(each -> each.column().getSelectionExpression())
                    .collect(joining(",")),
                table.getTableName(),
                where.stream().map(each -> sql(each.column())).collect(joining(" and ")),
                rowLock);
    JdbcCoordinator jdbc = session.getJdbcCoordinator();
    // Overtaking the UPDATEs that wait in a batch would lock rows out of order, and could deadlock.
    jdbc.executeBatch();
    PreparedStatement query = jdbc.getStatementPreparer().prepareStatement(sql);
    try {
      bind(query, where);
      return firstStale(numbers, jdbc.getResultSetReturn().extract(query, sql));
    } catch (SQLException e) {
      throw session
          .getJdbcServices()
          .getSqlExceptionHelper()
          .convert(e, "Checking a lock's freshReads", sql);
    } finally {
      jdbc.getLogicalConnection().getResourceRegistry().release(query);
      jdbc.afterStatementExecution();
    }
  }

  /** With a table for each class, an inherited column names its superclass's table. */
  private boolean has(SelectableMapping column) {
    return entity instanceof UnionSubclassEntityPersister
        || table.getTableName().equals(column.getContainingTableExpression());
  }

  /** The application's own statements may store anything, and load anything. */
  private boolean hasCustomSql() {
    Class<?> type = entity.getMappedClass();
    return type.isAnnotationPresent(SQLSelect.class)
        || (table instanceof TableMapping mapping
            && mapping.getUpdateDetails().getCustomSql() != null);
  }

  private List<Condition> conditions() {
    List<Condition> where = new ArrayList<>();
    entity
        .getIdentifierMapping()
        .breakDownJdbcValues(
            update.getId(),
            (index, value, column) ->
                where.add(new Condition(table.getKeyDetails().getKeyColumn(where.size()), value)),
            session);
    Object[] loaded = update.getOldState();
    for (int i = 0; i < loaded.length; i++) {
      AttributeMapping attribute = entity.getAttributeMapping(i);
      if (attribute.hasPartitionedSelectionMapping()) {
        attribute.breakDownJdbcValues(
            loaded[i],
            (index, value, column) -> {
              if (column.isPartitioned() && has(column)) {
                where.add(new Condition(column, value));
              }
            },
            session);
      }
    }
    return where;
  }

  private static String sql(SelectableMapping column) {
    return column.getSelectionExpression() + "=" + column.getWriteExpression();
  }

  @SuppressWarnings("unchecked") // Hibernate's binder is a raw type
  private void bind(PreparedStatement query, List<Condition> where) throws SQLException {
    for (int i = 0; i < where.size(); i++) {
      Condition condition = where.get(i);
      var binder = condition.column().getJdbcMapping().getJdbcValueBinder();
      binder.bind(query, condition.value(), i + 1, session);
    }
  }

  /** Unless there is exactly one row, what happens is the UPDATE's own business. */
  private static @Nullable ChangedNumber firstStale(List<ChangedNumber> numbers, ResultSet rows)
      throws SQLException {
    if (!rows.next()) {
      return null;
    }
    for (int i = 0; i < numbers.size(); i++) {
      if (differs(numbers.get(i), rows, i + 1)) {
        return rows.next() ? null : numbers.get(i);
      }
    }
    return null;
  }

  /** Goes by the column's real type, since a mapping often does not match its schema. */
  private static boolean differs(ChangedNumber number, ResultSet row, int column)
      throws SQLException {
    ResultSetMetaData schema = row.getMetaData();
    if (!EXACT_TYPES.contains(schema.getColumnType(column))) {
      return false;
    }
    BigDecimal stored = row.getBigDecimal(column);
    if (stored == null) {
      return true;
    }
    BigDecimal difference = number.loaded().subtract(stored).abs();
    if (number.isWhole()) {
      // Loading has cut off any fraction that the column has.
      return difference.compareTo(BigDecimal.ONE) >= 0;
    }
    // An entity keeps the value that it wrote, which a column with a precision has rounded.
    boolean rounds = schema.getPrecision(column) > 0;
    return rounds ? difference.compareTo(stored.ulp()) >= 0 : difference.signum() != 0;
  }
}
