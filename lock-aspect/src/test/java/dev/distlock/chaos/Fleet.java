package dev.distlock.chaos;

import dev.distlock.testkit.ChildJvm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** The worker processes. The last one runs release 0.2.0. */
final class Fleet implements AutoCloseable {

  static final int SIZE = 3;

  static final int RELEASED = SIZE - 1;

  private static final Duration START_UP = Duration.ofMinutes(1);

  private final IntFunction<ChildJvm> launcher;
  private final List<ChildJvm> workers = new ArrayList<>();

  Fleet(IntFunction<ChildJvm> launcher) {
    this.launcher = launcher;
    for (int i = 0; i < SIZE; i++) {
      workers.add(launcher.apply(i));
    }
  }

  ChildJvm worker(int index) {
    return workers.get(index);
  }

  /** Does not wait for the replacement, so it starts in the midst of the next faults. */
  void killAndReplace(int index) {
    workers.get(index).kill();
    workers.set(index, launcher.apply(index));
  }

  void shutDownAndReplace(int index) {
    shutDown(index);
    workers.set(index, launcher.apply(index));
  }

  private void shutDown(int index) {
    workers.get(index).send("shut down");
    workers.get(index).awaitExit(START_UP);
  }

  void withoutReleasedWorker() {
    shutDown(RELEASED);
  }

  void withReleasedWorker() {
    workers.set(RELEASED, launcher.apply(RELEASED));
  }

  /** Call once, before the first fault. */
  void awaitReady() {
    workers.forEach(worker -> worker.awaitLine(Worker.READY, START_UP));
  }

  /** A worker ends by itself only on an exception that the API does not declare. */
  void checkAlive() {
    for (ChildJvm worker : workers) {
      if (!worker.isAlive()) {
        worker.awaitLine(line -> false, START_UP); // fails, quoting its last lines
      }
    }
  }

  @Override
  public void close() {
    workers.forEach(ChildJvm::kill);
  }
}
