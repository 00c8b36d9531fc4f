package dev.distlock.internal.reactive;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.engine.Hold;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The code of one locked publisher that is on a thread now. A cancel cannot stop that code, so the
 * call keeps its keys until the code has left, and guards the commits that it makes.
 */
final class PublisherWork {

  final LockedCall call;

  /** The work of the locked publisher around this one, of which this work is a part. */
  final @Nullable PublisherWork outer;

  private final CallStack stack;

  @GuardedBy("this")
  private final List<Thread> threads = new ArrayList<>(2);

  /** A thread that waits for the keys from inside a signal, and so will not leave before them. */
  @GuardedBy("this")
  private @Nullable Thread waiting;

  @GuardedBy("this")
  private int parts;

  @GuardedBy("this")
  private CompletableFuture<?> idle = Hold.DONE;

  PublisherWork(LockedCall call, @Nullable PublisherWork outer, CallStack stack) {
    this.call = call;
    this.outer = outer;
    this.stack = stack;
  }

  /**
   * Runs code on a scheduler's thread. If the keys are gone and the thread is interrupted, a cancel
   * came just as the task began, and the code must not start.
   */
  void runUnlessCancelled(Runnable code) {
    if (!tryRun(code) && !Thread.currentThread().isInterrupted()) {
      runOutside(code);
    }
  }

  /** Runs code as part of the innermost work that still has its keys, or else of none. */
  void run(Runnable code) {
    if (!tryRun(code)) {
      runOutside(code);
    }
  }

  /** Runs code that is the subscriber's, and so at most part of the work around this one. */
  void runOutside(Runnable code) {
    if (outer != null) {
      outer.run(code);
    } else {
      runUntil(stack.enterPublisher(null), code);
    }
  }

  /** Runs code as part of this work. Returns false instead if the keys have been let go. */
  boolean tryRun(Runnable code) {
    if (!enter()) {
      return false;
    }
    runUntil(() -> leave(1), () -> runOutside(() -> runUntil(enterThread(), code)));
    return true;
  }

  private static void runUntil(Runnable end, Runnable code) {
    try {
      code.run();
    } finally {
      end.run();
    }
  }

  /**
   * Counts code that moves between threads, such as a coroutine, as running until it ends. Returns
   * false instead if the keys have been let go.
   */
  boolean lastUntil(CompletableFuture<?> end) {
    if (!enter()) {
      return false;
    }
    if (outer != null) {
      outer.lastUntil(end);
    }
    end.thenRun(() -> leave(1));
    return true;
  }

  /** Marks this thread as running the work. Returns what ends that. */
  Runnable enterThread() {
    Runnable leaveStack = stack.enterPublisher(call);
    noteThread(true);
    return () -> {
      noteThread(false);
      leaveStack.run();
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

  /**
   * Stops counting this thread, if the work's code on it is only waiting for a signal to return.
   */
  void letGoHere() {
    if (!stack.guardingCommits().contains(call)) {
      synchronized (this) {
        // Any caller of the key comes here, and must not displace the thread in the signal.
        waiting = threads.contains(Thread.currentThread()) ? Thread.currentThread() : waiting;
      }
      leave(0);
    }
  }

  /** Completes when no thread runs this work. */
  synchronized CompletableFuture<?> idle() {
    return idle;
  }

  private synchronized boolean enter() {
    if (idle.isDone() || parts == 0) {
      CompletableFuture<?> next = new CompletableFuture<>();
      if (!call.pin(next)) {
        return false;
      }
      idle = next;
    }
    parts++;
    return true;
  }

  private void leave(int count) {
    CompletableFuture<?> ended;
    synchronized (this) {
      parts -= count;
      ended = parts == Collections.frequency(threads, waiting) ? idle : Hold.DONE;
    }
    ended.complete(null);
  }
}
