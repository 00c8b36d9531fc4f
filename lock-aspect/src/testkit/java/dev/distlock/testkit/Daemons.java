package dev.distlock.testkit;

/** The kit's threads never keep a JVM alive. */
final class Daemons {
  private Daemons() {}

  static Thread create(String name, Runnable task) {
    Thread thread = new Thread(task, "testkit-" + name);
    thread.setDaemon(true);
    return thread;
  }
}
