package dev.distlock.internal.call;

/** Keeps work under a newly taken key from relying on what its thread had read before. */
public interface ReadGuard {

  ReadGuard NONE = key -> {};

  /** Called on the caller's thread, before the work. Throws to refuse the call. */
  void keyTaken(TakenKey key);
}
