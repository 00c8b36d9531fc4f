package dev.distlock.internal.lifecycle;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Makes every thread of the library, so that shutdown can see them end. */
final class LockThreads extends CustomizableThreadFactory {

  private static final long serialVersionUID = 1L;

  private final transient Set<Thread> made = Collections.newSetFromMap(new WeakHashMap<>());

  LockThreads() {
    super("distributed-lock-");
    setDaemon(true);
  }

  @Override
  public synchronized Thread newThread(Runnable task) {
    Thread thread = super.newThread(task);
    made.add(thread);
    return thread;
  }

  void awaitExit(Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    try {
      for (Thread thread : others()) {
        NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized List<Thread> others() {
    return made.stream().filter(thread -> !thread.equals(Thread.currentThread())).toList();
  }
}
