package dev.distlock.internal.reads;

/** What a data access library remembers of earlier reads. */
public interface SessionCache {

  /**
   * Makes later reads agree with the database, or has them watched. Throws to refuse the call.
   *
   * @param resource anything that Spring has bound to the thread, also for another library
   */
  void keyAcquired(Object resource, LockedReads reads);
}
