package dev.distlock.internal.reads;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.call.ReadGuard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fails locked work that has read from a snapshot older than its lock. Nothing under the lock
 * commits after that, even if the caller catches the first exception.
 */
public final class StaleReadCheck implements ReadGuard.Check {

  /** One way in which the work may use the old snapshot. */
  public interface Watch {
    boolean hasRead();

    /** Whether the work has changed or removed a row that existed before. */
    boolean hasOverwritten();

    default void close() {}
  }

  private enum State {
    WATCHING,
    /**
     * An inner transaction has committed, so a refusal would leave the work half done. That is
     * better only than a lost update.
     */
    PARTLY_COMMITTED,
    /** The work has ended, and later reads are not its own. */
    PASSED,
    FAILED
  }

  private final String key;
  private final List<Watch> watches;
  private State state = State.WATCHING;

  /** Null once the transaction has ended, as the connection may be another thread's by then. */
  private volatile @Nullable Thread owner = Thread.currentThread();

  StaleReadCheck(String key, List<Watch> watches) {
    this.key = key;
    this.watches = watches;
  }

  static DistributedLockException refusal(String key) {
    return new DistributedLockException(
        key,
        "was taken in a REPEATABLE READ transaction that had already used the database, so reads"
            + " under the lock can miss what the previous holder wrote. Take the lock outside the"
            + " transaction, or use isolation READ_COMMITTED. If the method reads only with"
            + " SELECT ... FOR UPDATE, which is never stale, set freshReads = false",
        null);
  }

  /** Another thread may not use the connection, and leaves the check to the commit. */
  @Override
  public void workEnded() {
    if (isUsable()) {
      beforeCallersCommit();
    }
  }

  @Override
  public void beforeCallersCommit() {
    if (isUsable() && (state == State.WATCHING || state == State.PARTLY_COMMITTED)) {
      state = isStale() ? State.FAILED : State.PASSED;
      watches.forEach(Watch::close);
    }
    if (state == State.FAILED) {
      throw refusal(key);
    }
  }

  @Override
  public void beforeInnerCommit() {
    if (isUsable() && state == State.WATCHING && !isStale()) {
      state = State.PARTLY_COMMITTED;
    } else if (state == State.WATCHING || state == State.FAILED) {
      workEnded();
    }
  }

  @Override
  public void callersTransactionEnded() {
    owner = null;
  }

  private boolean isUsable() {
    return Thread.currentThread().equals(owner);
  }

  private boolean isStale() {
    return (state == State.WATCHING || watches.stream().anyMatch(Watch::hasOverwritten))
        && watches.stream().anyMatch(Watch::hasRead);
  }
}
