package dev.distlock.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.function.IntUnaryOperator;

/**
 * The data that the locks protect: a counter for each key, which a holder reads and later writes
 * back plus one. It refuses a token lower than one it has seen.
 *
 * <p>A token and a value do not fit one atomic word together, so the word names the token by its
 * row in the history.
 */
final class Register {

  private final SharedLongs words;
  private final History history;

  Register(Path directory, History history) throws IOException {
    this.words = new SharedLongs(directory.resolve("register"), Resource.COUNT);
    this.history = history;
  }

  /** Empty if the row's token is refused. */
  OptionalInt read(Resource key, int row) {
    return update(key, row, IntUnaryOperator.identity());
  }

  /** Returns the value written; empty if the row's token is refused. */
  OptionalInt write(Resource key, int row, int value) {
    return update(key, row, old -> value);
  }

  private OptionalInt update(Resource key, int row, IntUnaryOperator change) {
    while (true) {
      long word = words.get(key.number());
      int highestRow = (int) (word >>> 32);
      if (highestRow != 0 && history.token(row) < history.token(highestRow)) {
        return OptionalInt.empty();
      }
      int value = change.applyAsInt((int) word);
      if (words.compareAndSet(key.number(), word, ((long) row << 32) | value)) {
        return OptionalInt.of(value);
      }
    }
  }

  int value(Resource key) {
    return (int) words.get(key.number());
  }
}
