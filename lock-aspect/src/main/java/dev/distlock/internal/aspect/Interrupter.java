package dev.distlock.internal.aspect;

import dev.distlock.internal.call.LockedCall;
import org.jspecify.annotations.Nullable;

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

  /** Call on the same thread, once {@link #run} can no longer be called. */
  void takeBack(@Nullable LockedCall caller) {
    if (interrupted) {
      Thread.interrupted();
      // An outer call that lost its lock too has relied on the same flag.
      LockedCall.outwardFrom(caller).forEach(outer -> outer.losses.stopAgain());
    }
  }
}
