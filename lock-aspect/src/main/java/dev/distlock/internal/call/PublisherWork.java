package dev.distlock.internal.call;

import dev.distlock.internal.engine.Hold;
import java.util.ArrayList;
import java.util.List;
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
  private int parts;
  private final List<Thread> threads = new ArrayList<>(2);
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
    noteThread(true);
    try {
      run(outer, () -> runAs(this, code));
    } finally {
      noteThread(false);
      leave();
    }
    return true;
  }

  /**
   * Counts code that moves between threads, such as a coroutine, as running until it ends. Returns
   * false instead if the keys have been let go.
   */
  public boolean lastUntil(CompletableFuture<?> end) {
    if (!enter()) {
      return false;
    }
    if (outer != null) {
      outer.lastUntil(end);
    }
    end.thenRun(this::leave);
    return true;
  }

  /** Marks this thread as running the code given to {@link #lastUntil}. Returns what ends that. */
  public Runnable enterThread() {
    PublisherWork before = CURRENT.get();
    CURRENT.set(this);
    noteThread(true);
    return () -> {
      noteThread(false);
      CURRENT.set(before);
    };
  }

  /** The holder is shown on the thread that entered last and is still there. */
  private synchronized void noteThread(boolean entering) {
    if (entering) {
      threads.add(Thread.currentThread());
    } else {
      threads.remove(Thread.currentThread());
    }
    call.holder.runsOn(threads.isEmpty() ? null : threads.get(threads.size() - 1));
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
    if (parts == 0) {
      CompletableFuture<?> next = new CompletableFuture<>();
      if (!call.pin(next)) {
        return false;
      }
      idle = next;
    }
    parts++;
    return true;
  }

  private void leave() {
    CompletableFuture<?> ended;
    synchronized (this) {
      ended = --parts == 0 ? idle : Hold.DONE;
    }
    ended.complete(null);
  }
}
