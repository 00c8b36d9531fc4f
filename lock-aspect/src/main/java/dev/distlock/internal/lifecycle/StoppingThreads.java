package dev.distlock.internal.lifecycle;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Tells which threads are themselves waiting for a shutdown to end. A locked method on such a
 * thread cannot finish first, so to wait for it would only use up the lifecycle timeout.
 */
public final class StoppingThreads implements Predicate<Thread> {

  private final Thread closer = Thread.currentThread();

  /** A stack trace costs too much to take at every look. Only the draining thread uses these. */
  private final Map<Thread, Boolean> exiting = new HashMap<>();

  private long askedAt = System.nanoTime();

  @Override
  public boolean test(Thread thread) {
    // A method may call exit after the shutdown has begun.
    if (System.nanoTime() - askedAt > SECONDS.toNanos(1)) {
      askedAt = System.nanoTime();
      exiting.clear();
    }
    return thread.equals(closer) || exiting.computeIfAbsent(thread, StoppingThreads::isInExit);
  }

  /**
   * {@code System.exit} waits for the shutdown hook, which closes the context on another thread.
   */
  private static boolean isInExit(Thread thread) {
    return Stream.of(thread.getStackTrace())
        .anyMatch(
            frame ->
                frame.getClassName().equals(Runtime.class.getName())
                    && frame.getMethodName().equals("exit"));
  }
}
