package dev.distlock.interleavings.checker;

import dev.distlock.interleavings.checker.Execution.RaceThread;
import java.util.concurrent.locks.LockSupport;

/**
 * What instrumented code calls. On any thread but a race's own these do nothing, not even lock: a
 * scene is set, and checked, while nothing else runs.
 */
public final class Hooks {

  private Hooks() {}

  public static void beforeSynchronizingAccess() {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.mayBePreempted();
    }
  }

  /** Under a monitor the data is taken to be guarded, which saves most of the schedules. */
  public static void beforePlainAccess() {
    if (Thread.currentThread() instanceof RaceThread thread && !thread.holdsAMonitor()) {
      thread.mayBePreempted();
    }
  }

  public static void enter(Object monitor) {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.enter(monitor);
    }
  }

  public static void exit(Object monitor) {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.exit(monitor);
    }
  }

  public static void beginAtomic() {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.beginAtomic();
    }
  }

  public static void endAtomic() {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.endAtomic();
    }
  }

  public static void park(Object blocker) {
    if (Thread.currentThread() instanceof RaceThread thread) {
      thread.park();
    } else {
      throw new IllegalStateException("Nothing can wake a thread that waits outside the race");
    }
  }

  /** No time passes in a race, so a wait that only its limit could end counts as a deadlock. */
  public static void parkNanos(Object blocker, long nanos) {
    park(blocker);
  }

  public static void unpark(Thread target) {
    if (target instanceof RaceThread thread) {
      thread.unpark();
    } else {
      LockSupport.unpark(target);
    }
  }

  public static void interrupt(Thread target) {
    beforeSynchronizingAccess();
    target.interrupt();
    unpark(target);
  }
}
