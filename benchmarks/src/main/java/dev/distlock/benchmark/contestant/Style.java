package dev.distlock.benchmark.contestant;

/** A way to call a lock. */
public enum Style {
  /** Exclusive, at the library's default settings, on a key that is free. */
  PLAIN,
  /** Exclusive, waiting for as long as it takes. */
  WAITING,
  /** Exclusive, and throws after waiting for {@link #BRIEF_WAIT_MILLIS}. */
  BRIEF_WAIT,
  PROGRAMMATIC,
  /** {@link #WAITING}, around a transaction that updates the key's row. */
  TRANSACTIONAL,
  FUTURE,
  MONO,
  /** {@link #KEYS_PER_CALL} keys at once. */
  MANY_KEYS,
  READ,
  WRITE,
  /** At most {@link #PERMITS} holders. */
  SEMAPHORE;

  public static final int KEYS_PER_CALL = 100;
  public static final int PERMITS = 4;

  /** Lock4j's default. The others have no default that is both above zero and finite. */
  public static final int BRIEF_WAIT_MILLIS = 3_000;

  /** How many callers may be inside at once. */
  public int capacity() {
    return switch (this) {
      case READ -> Integer.MAX_VALUE;
      case SEMAPHORE -> PERMITS;
      default -> 1;
    };
  }
}
