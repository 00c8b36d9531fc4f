package dev.distlock.internal.reads;

import dev.distlock.DistributedLockException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Fails locked work that has read from a snapshot older than its lock. The commit fails too, in
 * case the caller catches the first exception or commits with the handle still open.
 */
final class StaleReadCheck implements Runnable, TransactionSynchronization {

  private final String key;
  private final Thread owner = Thread.currentThread();

  /** Emptied when the work or the transaction ends: later reads are not the work's. */
  private volatile List<BooleanSupplier> staleReads;

  private boolean hasRead;

  private StaleReadCheck(String key, List<BooleanSupplier> staleReads) {
    this.key = key;
    this.staleReads = staleReads;
  }

  /** Returns what to run when the work ends. */
  static Runnable begin(String key, List<BooleanSupplier> staleReads) {
    var check = new StaleReadCheck(key, staleReads);
    TransactionSynchronizationManager.registerSynchronization(check);
    return check;
  }

  static DistributedLockException refusal(String key) {
    return new DistributedLockException(
        key,
        "was taken in a REPEATABLE READ transaction that had already used the database, so reads"
            + " under the lock can miss what the previous holder wrote. Take the lock outside the"
            + " transaction, use isolation READ_COMMITTED, or set freshReads = false",
        null);
  }

  /** Another thread may not use the connection, and leaves the check to the commit. */
  @Override
  public void run() {
    if (Thread.currentThread().equals(owner)) {
      check();
    }
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    check();
  }

  @Override
  public void beforeCompletion() {
    staleReads = List.of();
    hasRead = false;
  }

  private void check() {
    hasRead = hasRead || staleReads.stream().anyMatch(BooleanSupplier::getAsBoolean);
    staleReads = List.of();
    if (hasRead) {
      throw refusal(key);
    }
  }
}
