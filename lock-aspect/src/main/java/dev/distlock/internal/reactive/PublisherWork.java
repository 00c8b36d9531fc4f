package dev.distlock.internal.reactive;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * Runs code as the work of one locked publisher. While such code is on a thread, the call keeps its
 * keys, and guards the blocking commits that the code makes.
 */
final class PublisherWork {

  private final LockedCall call;
  private final CallStack stack;
  private final WorkCount count;

  /** The work of the locked publisher around this one, of which this work is a part. */
  private final @Nullable PublisherWork outer;

  PublisherWork(LockedCall call, CallStack stack, @Nullable PublisherWork outer) {
    this.call = call;
    this.stack = stack;
    this.outer = outer;
    count = new WorkCount(call::pin, call.holder());
  }

  /** Returns a publisher that subscribes to the body as this work, unless the keys are gone. */
  <T> Publisher<T> subscribing(Publisher<T> body) {
    return subscriber -> {
      try {
        if (!tryRun(() -> body.subscribe(subscriber))) {
          Flux.<T>never().subscribe(subscriber);
        }
      } catch (Error fatal) {
        // Reactor throws these past its subscribers, which would leave the lock held for good.
        subscriber.onError(fatal);
      }
    };
  }

  /** Runs code as part of the innermost work that still has its keys, or else of none. */
  void run(Runnable code) {
    if (!tryRun(code)) {
      runOutside(code);
    }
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

  /** Runs code that is the subscriber's, and so at most part of the work around this one. */
  void runOutside(Runnable code) {
    if (outer != null) {
      outer.run(code);
      return;
    }
    Runnable back = stack.enterPublisher(null);
    try {
      code.run();
    } finally {
      back.run();
    }
  }

  /** Runs code as part of this work and the outer. Returns false if the keys have been let go. */
  private boolean tryRun(Runnable code) {
    if (!count.enter()) {
      return false;
    }
    try {
      runOutside(() -> runOnThisThread(code));
    } finally {
      count.leave();
    }
    return true;
  }

  private void runOnThisThread(Runnable code) {
    Runnable leaveThread = enterThread();
    try {
      code.run();
    } finally {
      leaveThread.run();
    }
  }

  /**
   * Counts code that moves between threads, such as a coroutine, as running until it ends. Returns
   * false instead if the keys have been let go.
   */
  boolean lastUntil(CompletableFuture<?> end) {
    if (!count.enter()) {
      return false;
    }
    if (outer != null) {
      outer.lastUntil(end);
    }
    end.thenRun(count::leave);
    return true;
  }

  /** Notes that this thread is running the work. Returns what ends that. */
  Runnable enterThread() {
    Runnable back = stack.enterPublisher(call);
    count.threadEntered();
    return () -> {
      count.threadLeft();
      back.run();
    };
  }

  /**
   * For a thread that is about to block for the keys. If the work's code on it is only waiting for
   * a signal to return, the keys do not wait for that code.
   */
  void excuseThisThread() {
    boolean isTheWorkItself = stack.guardingCommits().contains(call);
    if (!isTheWorkItself) {
      count.excuseThisThread();
    }
  }

  /** Completes when no thread runs this work. */
  CompletableFuture<?> idle() {
    return count.idle();
  }
}
