package dev.distlock.internal.lifecycle;

import dev.distlock.internal.Waits;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ThreadFactory;

/** Makes every thread of the library, so that shutdown can see them end. */
final class LockThreads implements ThreadFactory {

  private final Set<Thread> made = Collections.newSetFromMap(new WeakHashMap<>());
  private long count = 1;

  @Override
  public synchronized Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "distributed-lock-" + count++);
    thread.setDaemon(true);
    made.add(thread);
    return thread;
  }

  void awaitExit(Duration timeout) {
    List<Thread> others = others();
    Waits.poll(() -> others.stream().noneMatch(Thread::isAlive), timeout);
  }

  private synchronized List<Thread> others() {
    return made.stream().filter(thread -> !thread.equals(Thread.currentThread())).toList();
  }
}
