package dev.distlock;

/** What an annotated call does when someone else has its lock. */
public enum WhenBusy {
  /** Throws {@link LockBusyException}, or calls the {@link DistributedLock#fallback} if set. */
  THROW,

  /** Returns nothing: for {@code void}, {@code Optional}, {@code Mono} and {@code Flux} methods. */
  SKIP
}
