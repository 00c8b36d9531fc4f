package dev.distlock.internal.call;

import dev.distlock.internal.engine.Hold;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The code of one locked publisher that is on a thread now. A cancel cannot stop that code, so the
 * call keeps its keys until the code has left, and guards the commits that it makes.
 */
public final class PublisherWork {

  private static final ThreadLocal<@Nullable PublisherWork> CURRENT = new ThreadLocal<>();

  public final LockedCall call;

  /** The work of the locked publisher around this one, of which this work is a part. */
  public final @Nullable PublisherWork outer;

  // Guarded by this.
  private int threads;
  private CompletableFuture<?> idle = Hold.DONE;

  public PublisherWork(LockedCall call, @Nullable PublisherWork outer) {
    this.call = call;
    this.outer = outer;
  }

  static @Nullable PublisherWork current() {
    return CURRENT.get();
  }

  /** Makes a task that is being scheduled a part of the work that schedules it. */
  public static Runnable adopt(Runnable task) {
    PublisherWork work = CURRENT.get();
    return work == null ? task : () -> work.runUnlessCancelled(task);
  }

  /**
   * Runs code on a scheduler's thread. If the keys are gone and the thread is interrupted, a cancel
   * came just as the task began, and the code must not start.
   */
  public void runUnlessCancelled(Runnable code) {
    if (!tryRun(code) && !Thread.currentThread().isInterrupted()) {
      run(outer, code);
    }
  }

  /** Runs code as part of the innermost work that still has its keys, or else of none. */
  public static void run(@Nullable PublisherWork work, Runnable code) {
    if (work == null) {
      runAs(null, code);
    } else if (!work.tryRun(code)) {
      run(work.outer, code);
    }
  }

  /** Runs code as part of this work. Returns false instead if the keys have been let go. */
  public boolean tryRun(Runnable code) {
    if (!enter()) {
      return false;
    }
    try {
      run(outer, () -> runAs(this, code));
    } finally {
      leave();
    }
    return true;
  }

  private static void runAs(@Nullable PublisherWork work, Runnable code) {
    PublisherWork before = CURRENT.get();
    CURRENT.set(work);
    try {
      code.run();
    } finally {
      CURRENT.set(before);
    }
  }

  /** Completes when no thread runs this work. */
  public synchronized CompletableFuture<?> idle() {
    return idle;
  }

  private synchronized boolean enter() {
    if (threads == 0) {
      CompletableFuture<?> next = new CompletableFuture<>();
      if (!call.pin(next)) {
        return false;
      }
      idle = next;
    }
    threads++;
    return true;
  }

  private void leave() {
    CompletableFuture<?> ended;
    synchronized (this) {
      ended = --threads == 0 ? idle : Hold.DONE;
    }
    ended.complete(null);
  }
}
