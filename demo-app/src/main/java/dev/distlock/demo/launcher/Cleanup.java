package dev.distlock.demo.launcher;

import java.util.ArrayDeque;
import java.util.Deque;

/** Undoes what has been started so far, last first. Ctrl-C can come in the middle of start-up. */
final class Cleanup implements AutoCloseable {

  private final Deque<Runnable> steps = new ArrayDeque<>();
  private boolean closed;

  static Cleanup atExit() {
    var cleanup = new Cleanup();
    Runtime.getRuntime().addShutdownHook(new Thread(cleanup::close, "demo-cleanup"));
    return cleanup;
  }

  synchronized void add(Runnable step) {
    steps.push(step);
  }

  synchronized boolean isClosed() {
    return closed;
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!steps.isEmpty()) {
      try {
        steps.pop().run();
      } catch (RuntimeException e) {
        System.err.println("Could not clean up: " + e.getMessage());
      }
    }
  }
}
