package dev.distlock.internal.reads;

import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Tells what a MySQL session has run since the watch began. The server counts each SELECT, but some
 * read no table: a driver asks for a setting, or Hibernate for the next id. The session's profiles
 * tell those apart, as they hold the start of its last 100 statements.
 */
final class StatementWatch implements StaleReadCheck.Watch {

  private static final String START = "set profiling_history_size = 100, profiling = 1";
  private static final Pattern SELECT =
      Pattern.compile("(?is)(\\s|\\(|/\\*.*?\\*/)*+(select|with)\\b.*");

  /** The profiles keep only 300 bytes of a statement, so a long one may hide its FROM. */
  private static final Pattern NO_TABLE = Pattern.compile("(?is)(?!.*\\bfrom\\b).{0,95}");

  /** A statement that is this watch's alone, to be found in the profiles. */
  private final String mark = "do " + System.identityHashCode(this);

  private final MySqlSession session;
  private final boolean wasProfiling;
  private final Map<String, String> before;

  StatementWatch(Connection connection) {
    session = MySqlSession.of(connection).orElseThrow();
    wasProfiling = session.show("show session variables like 'profiling'").containsValue("ON");
    session.show(START);
    before = session.counters();
    session.show(mark);
  }

  @Override
  public boolean hasRead() {
    Map<String, String> now = session.counters();
    long selects = count(now, "Com_select");
    if (selects <= 0) {
      return false;
    }
    List<String> history = List.copyOf(session.show("show profiles").values());
    int start = history.lastIndexOf(mark);
    List<String> seen = history.stream().skip(start + 1).filter(SELECT.asMatchPredicate()).toList();
    if (seen.isEmpty() || !seen.stream().allMatch(NO_TABLE.asMatchPredicate())) {
      return true;
    }
    // Past the end of the history, allow for a driver that asks once before each write.
    return selects > (start >= 0 ? seen.size() : count(now, "Com_(?!select).*"));
  }

  @Override
  public boolean hasOverwritten() {
    return count(session.counters(), "Com_(update|delete|replace).*") > 0;
  }

  private long count(Map<String, String> now, String kinds) {
    return now.keySet().stream()
        .filter(name -> name.matches(kinds))
        .mapToLong(name -> Long.parseLong(now.get(name)) - Long.parseLong(before.get(name)))
        .sum();
  }

  @Override
  public void close() {
    if (!wasProfiling) {
      session.show("set profiling = 0");
    }
  }
}
