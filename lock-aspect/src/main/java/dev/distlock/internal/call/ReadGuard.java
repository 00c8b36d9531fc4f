package dev.distlock.internal.call;

import org.jspecify.annotations.Nullable;

/** Sees to it that work under a newly acquired key reads what the previous holder wrote. */
public interface ReadGuard {
  /**
   * Called on the caller's thread, before the work. Throws to refuse the call.
   *
   * @param invocation null for a handle
   * @return what to run when the method returns or throws, or the handle is closed, which may be on
   *     another thread. It throws to fail the call
   */
  Runnable keyAcquired(String key, @Nullable Invocation invocation);
}
