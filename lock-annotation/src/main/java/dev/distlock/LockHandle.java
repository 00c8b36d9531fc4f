package dev.distlock;

import java.util.List;

/** A lock that was acquired, on one key or several. Safe to use from any thread. */
public interface LockHandle extends AutoCloseable {

  /** Returns the key as the caller named it; of several, the first. */
  String key();

  /** Returns every key, sorted. */
  List<String> keys();

  /**
   * Returns a number that is higher for each new exclusive holder of the key. A store that refuses
   * a lower token than it has seen is safe from a holder that was paused past its lease. Keep it as
   * a 64-bit integer: a double or a JavaScript number drops its last digits.
   *
   * @throws IllegalStateException if there are several keys, since each has its own token
   */
  long fencingToken();

  /**
   * Returns the token of one of {@link #keys}.
   *
   * @throws IllegalArgumentException if this lock does not cover the key
   */
  long fencingToken(String key);

  /** Returns whether every key is still held. Costs no round trip. Once false, it stays false. */
  boolean isHeld();

  /**
   * Runs the action once if a key is lost before this lock ends, on one of the library's threads.
   * If one is lost already, the action runs at once on this thread. What it throws is logged.
   */
  void onLost(Runnable action);

  /**
   * Frees the lock, or leaves that to the end of the transaction in which it was acquired. Calls
   * after the first do nothing.
   *
   * @throws LockLostException if the lock was lost before this call, unless a transaction has
   *     committed under it and the loss comes to light only now
   */
  @Override
  void close();
}
