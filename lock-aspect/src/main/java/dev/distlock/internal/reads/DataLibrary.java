package dev.distlock.internal.reads;

import org.jspecify.annotations.Nullable;

/** A data access library whose sessions Spring binds to the thread. */
public interface DataLibrary {

  /**
   * Returns the session in a resource; null if that belongs to another library.
   *
   * @param resource anything that Spring has bound to the thread
   */
  @Nullable DataSession sessionIn(Object resource);
}
