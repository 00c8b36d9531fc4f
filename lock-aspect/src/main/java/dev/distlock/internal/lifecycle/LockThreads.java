package dev.distlock.internal.lifecycle;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.Waits;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ThreadFactory;

/** Makes every thread of the library, so that shutdown can see them end. */
final class LockThreads implements ThreadFactory {

  @GuardedBy("this")
  private final Set<Thread> made = Collections.newSetFromMap(new WeakHashMap<>());

  @GuardedBy("this")
  private long nextNumber = 1;

  @Override
  public synchronized Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "distributed-lock-" + nextNumber++);
    thread.setDaemon(true);
    made.add(thread);
    return thread;
  }

  /** Leaves out the calling thread, which may be one of these and cannot wait for itself. */
  void awaitExit(Duration timeout) {
    List<Thread> others = others();
    Waits.poll(() -> others.stream().noneMatch(Thread::isAlive), timeout);
  }

  private synchronized List<Thread> others() {
    return made.stream().filter(thread -> !thread.equals(Thread.currentThread())).toList();
  }
}
