package dev.distlock.internal.aspect;

/** Interrupts the thread that made it, and can undo that without erasing another's interrupt. */
final class Interrupter implements Runnable {

  private final Thread thread = Thread.currentThread();
  private volatile boolean interrupted;

  @Override
  public void run() {
    if (!thread.isInterrupted()) {
      interrupted = true;
      thread.interrupt();
    }
  }

  /**
   * Call on the same thread, once {@link #run} can no longer be called. Returns whether there was
   * an interrupt to take back.
   */
  boolean takeBack() {
    if (interrupted) {
      Thread.interrupted();
    }
    return interrupted;
  }
}
