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
   * Clears the flag if this has set it, and returns whether it had. Call it on the same thread,
   * once {@link #run} can no longer be called.
   */
  boolean takeBack() {
    if (interrupted) {
      Thread.interrupted();
    }
    return interrupted;
  }
}
