package dev.distlock;

/** Who else may hold a key at the same time. */
public enum LockMode {
  /** Nobody: a mutex, or the write side of a read/write lock. */
  EXCLUSIVE,

  /** Other shared holders, up to the permits: a read lock or a semaphore. */
  SHARED
}
