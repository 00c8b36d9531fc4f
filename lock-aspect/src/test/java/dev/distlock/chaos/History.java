package dev.distlock.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Every tenure of every process. A holder updates its row as it goes, so a kill loses nothing. */
final class History {

  private static final int CAPACITY = 20_000_000;
  private static final long PID = ProcessHandle.current().pid();

  /** Kept in row 0. */
  enum Counter {
    TENURES,
    ACQUIRED,
    BUSY,
    UNAVAILABLE,
    LOST,
    FENCED_OFF
  }

  private enum Field {
    KEY,
    PERMITS,
    TOKEN,
    FROM,
    UNTIL,
    WROTE,
    PID
  }

  private static final int COLUMNS = Field.values().length;

  private final SharedLongs cells;

  History(Path directory) throws IOException {
    cells = new SharedLongs(directory.resolve("history"), CAPACITY * COLUMNS);
  }

  long increment(Counter counter) {
    return cells.increment(index(0, counter));
  }

  long count(Counter counter) {
    return get(0, counter);
  }

  /** Returns the new tenure's row. */
  int begin(Resource key, int permits, long token) {
    int row = (int) increment(Counter.TENURES);
    set(row, Field.KEY, key.number());
    set(row, Field.PERMITS, permits);
    set(row, Field.TOKEN, token);
    set(row, Field.PID, PID);
    set(row, Field.FROM, System.nanoTime());
    return row;
  }

  long token(int row) {
    return get(row, Field.TOKEN);
  }

  void heldAt(int row, long instant) {
    set(row, Field.UNTIL, instant);
  }

  void wrote(int row, long value) {
    set(row, Field.WROTE, value);
  }

  List<Tenure> tenures() {
    return IntStream.rangeClosed(1, (int) count(Counter.TENURES)).mapToObj(this::tenure).toList();
  }

  private Tenure tenure(int row) {
    return new Tenure(
        new Resource((int) get(row, Field.KEY)),
        (int) get(row, Field.PERMITS),
        token(row),
        get(row, Field.FROM),
        get(row, Field.UNTIL),
        get(row, Field.WROTE),
        get(row, Field.PID));
  }

  private long get(int row, Enum<?> column) {
    return cells.get(index(row, column));
  }

  private void set(int row, Field column, long value) {
    cells.set(index(row, column), value);
  }

  @SuppressWarnings("EnumOrdinal") // the file lasts for one run
  private static int index(int row, Enum<?> column) {
    return row * COLUMNS + column.ordinal();
  }
}
