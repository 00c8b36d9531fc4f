package dev.distlock.benchmark.contestant;

/** Runs a body under the lock of a numbered key, and returns after the release. */
public interface Locker {
  void call(int id, Runnable body) throws InterruptedException;
}
