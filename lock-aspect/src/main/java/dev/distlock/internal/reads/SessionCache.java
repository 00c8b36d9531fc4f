package dev.distlock.internal.reads;

import java.util.function.BooleanSupplier;

/**
 * What a data access library remembers of earlier reads. Each method is offered every resource that
 * Spring has bound to the thread, and ignores those of other libraries.
 */
public interface SessionCache {

  /** Makes later reads agree with the database. Throws to refuse the call. */
  void refresh(Object resource, String key);

  /**
   * For a cache that cannot be refreshed, since the database's own answers are stale. Returns a
   * test of whether the cache has been used from now on in a way that the database does not see.
   */
  BooleanSupplier watch(Object resource);
}
