package dev.distlock.internal.startup.selfcall;

import dev.distlock.DistributedLock;

/** A locked method in a class that is not public. */
class Hidden {
  @DistributedLock(key = "#id")
  public void run(Long id) {}
}
