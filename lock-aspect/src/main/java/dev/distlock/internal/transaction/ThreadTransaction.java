package dev.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.internal.call.TransactionHolds;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Ties {@link TransactionHolds} to the thread's transaction. They live in its synchronizations,
 * which Spring suspends for {@code REQUIRES_NEW} and drops at the end, on whichever thread that
 * comes.
 *
 * <p>The keys are released after every other completion callback, since some of those still write:
 * a transactional {@code RedisTemplate} sends its {@code EXEC} there. Callbacks may re-enter.
 */
public final class ThreadTransaction {

  /** The keys of the transaction whose completion callbacks are running. */
  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<@Nullable TransactionHolds> completing = new ThreadLocal<>();

  /** Returns null outside a transaction. */
  public @Nullable TransactionHolds keys() {
    if (!isOpen()) {
      return completing.get();
    }
    TransactionHolds keys = keysIfAny();
    if (keys == null) {
      keys = new TransactionHolds(completing.get());
      First first = new First(keys);
      registerSynchronization(first);
      registerSynchronization(first.last);
    }
    return keys;
  }

  /** Returns null unless a lock was asked for in the open transaction. */
  @Nullable TransactionHolds keysIfAny() {
    if (isOpen()) {
      for (TransactionSynchronization synchronization : getSynchronizations()) {
        if (synchronization instanceof First first && first.belongsTo(this)) {
          return first.keys;
        }
      }
    }
    return null;
  }

  private static boolean isOpen() {
    return isActualTransactionActive() && isSynchronizationActive();
  }

  private final class First implements TransactionSynchronization {

    final TransactionHolds keys;
    Last last = new Last(this);
    @Nullable TransactionHolds outer;

    First(TransactionHolds keys) {
      this.keys = keys;
    }

    boolean belongsTo(ThreadTransaction owner) {
      return ThreadTransaction.this.equals(owner);
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    /** Among synchronizations of the lowest precedence, the last to register runs last. */
    @Override
    public void beforeCompletion() {
      last = new Last(this);
      registerSynchronization(last);
    }

    @Override
    public void afterCompletion(int status) {
      keys.stopRetaining();
      outer = completing.get();
      completing.set(keys);
    }
  }

  private final class Last implements TransactionSynchronization {

    private final First first;

    Last(First first) {
      this.first = first;
    }

    /** Also reaches the transactions of a manager that {@link CommitGuard} does not know. */
    @Override
    public void beforeCommit(boolean readOnly) {
      first.keys.confirm().join();
      first.keys.refuseCommitIfLost();
    }

    @Override
    public void afterCompletion(int status) {
      if (equals(first.last)) {
        completing.set(first.outer);
        first.keys.release().join();
      }
    }
  }
}
