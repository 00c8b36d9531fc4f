package dev.distlock.internal.call;

import org.jspecify.annotations.Nullable;

/** Sees to it that work under a newly acquired key reads what the previous holder wrote. */
public interface ReadGuard {

  ReadGuard NONE = (key, invocation) -> Check.NONE;

  /**
   * Called on the caller's thread, before the work. Throws to refuse the call.
   *
   * @param invocation null for a handle
   */
  Check keyAcquired(String key, @Nullable Invocation invocation);

  /** Watches work whose reads could not be made fresh. A method throws if they were stale. */
  interface Check {
    Check NONE = new Check() {};

    /** The method has returned or thrown, or the handle is being closed, on any thread. */
    default void workEnded() {}

    /** A writing transaction that began under the lock is about to commit. */
    default void beforeInnerCommit() {}

    /** A transaction that was open when the key was taken is about to commit. */
    default void beforeCallersCommit() {}

    /** Such a transaction has ended. This must not throw. */
    default void callersTransactionEnded() {}
  }
}
