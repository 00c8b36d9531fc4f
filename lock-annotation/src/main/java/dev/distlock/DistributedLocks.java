package dev.distlock;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.locks.Lock;

/**
 * Takes the same locks as {@link DistributedLock}, for a block of code. Inject it as a bean.
 *
 * <pre>
 * try (LockHandle lock = locks.acquire("stock:" + sku, Duration.ofSeconds(2))) {
 *   stock.take(sku, lock.fencingToken());
 * }
 * </pre>
 *
 * <p>Handles are not reentrant: a key with an open handle is busy for its own holder too. A
 * transaction on the acquiring thread rolls back if the lock is lost. That guard ends when the
 * handle is closed, or is used from another thread. A handle that is kept past its task, such as a
 * leader's, should opt out with {@link LockOptions#withUntilTransactionEnds}.
 *
 * <p>Each way to acquire can throw {@link LockUnavailableException}, {@link
 * LockInterruptedException} and {@link LockKeyException}.
 */
public interface DistributedLocks {

  /** Takes the key if it is free now; empty when it is busy. */
  default Optional<LockHandle> tryAcquire(String key) {
    try {
      return Optional.of(acquire(key, Duration.ZERO));
    } catch (LockBusyException busy) {
      return Optional.empty();
    }
  }

  /**
   * Takes the key, waiting in line for it.
   *
   * @throws LockBusyException if it is still busy after {@code waitTime}
   */
  default LockHandle acquire(String key, Duration waitTime) {
    return acquire(Collections.singletonList(key), LockOptions.defaults().withWaitTime(waitTime));
  }

  /**
   * Takes all the keys or none.
   *
   * @throws LockBusyException if one is still busy after the wait time
   */
  LockHandle acquire(Collection<String> keys, LockOptions options);

  /**
   * Returns the key as a {@link Lock}, which is exclusive, reentrant and owned by the thread that
   * locks it. That thread's {@link DistributedLock} methods and this lock re-enter each other. All
   * objects returned for one key are the same lock.
   *
   * <p>If the lock is lost, the thread's transactions roll back, and locking it again throws {@link
   * LockLostException}. So does the last {@code unlock}, which still frees it. The thread is not
   * interrupted. If it ends without unlocking, the key is freed. Conditions are not supported.
   */
  Lock asLock(String key);

  /**
   * Tells who has the key, on any node; empty if it is free. It takes nothing, so it never makes
   * another call busy. Use it to show a state, not to decide whether work may run.
   *
   * @throws LockUnavailableException if Redis gives no answer
   */
  Optional<LockStatus> inspect(String key);

  /**
   * Returns the lock of the innermost {@link DistributedLock} method on this thread's call stack.
   * It covers the keys of all that method's annotations. The method frees it, so closing this
   * handle does nothing. Inside a publisher, read {@code LockHandle.class} from the Reactor context
   * instead.
   *
   * @throws IllegalStateException if no such method is running, or the innermost took no lock
   *     because its condition was false or its fallback is running
   */
  LockHandle current();
}
