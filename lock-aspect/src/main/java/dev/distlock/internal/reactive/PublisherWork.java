package dev.distlock.internal.reactive;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockHandle;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallHandle;
import dev.distlock.internal.call.Caller;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.Transactions;
import dev.distlock.internal.engine.Hold;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.CollectionUtils;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The code of one locked publisher that is on a thread now. A cancel cannot stop that code, so the
 * call keeps its keys until the code has left, and guards the commits that it makes.
 */
final class PublisherWork {

  final CallFactory calls;
  final LockedCall call;

  /** The subscriber's transaction, in which the call was opened. */
  final @Nullable ReactiveTransaction transaction;

  /** The work of the locked publisher around this one, of which this work is a part. */
  final @Nullable PublisherWork outer;

  @GuardedBy("this")
  private final List<Thread> threads = new ArrayList<>(2);

  /** A thread that waits for the keys from inside a signal, and so will not leave before them. */
  @GuardedBy("this")
  private @Nullable Thread waiting;

  @GuardedBy("this")
  private int parts;

  @GuardedBy("this")
  private CompletableFuture<?> idle = Hold.DONE;

  /** Opens a call, which holds nothing yet, for the subscriber that has this context. */
  PublisherWork(CallFactory calls, String method, List<LockRequest> requests, ContextView context) {
    this.calls = calls;
    outer = of(context);
    transaction = ReactiveTransaction.of(context, calls);
    Transactions transactions =
        transaction != null
            ? new Transactions(List.of(transaction.keys), List.of())
            : calls.transactions().get();
    // The context's call is the inner one: the stack's was there before it subscribed.
    LockedCall parent = context.getOrDefault(calls, calls.stack().current());
    Object observation = context.getOrDefault(LockObserver.CONTEXT_KEY, null);
    var caller =
        new Caller(parent, calls.stack().threadLocksAmong(requests), transactions, observation);
    call = new LockedCall(calls, method, requests, caller);
  }

  /** Returns the context of the body, given the subscriber's. */
  Context addTo(Context context) {
    return context
        .put(calls, call)
        .put(PublisherWork.class, this)
        .put(LockHandle.class, CallHandle.viewOf(call))
        .putNonNull(LockObserver.CONTEXT_KEY, call.watch.contextValue());
  }

  /** Returns the work of the innermost publisher that took a lock. */
  static @Nullable PublisherWork of(ContextView context) {
    return context.getOrDefault(PublisherWork.class, null);
  }

  /** Returns the work of the innermost annotated method; null if that method took no lock. */
  static @Nullable PublisherWork ofMethod(ContextView context) {
    return context.hasKey(LockHandle.class) ? of(context) : null;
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
      runUntil(calls.stack().enterPublisher(null), code);
    }
  }

  /** Runs code as part of this work. Returns false instead if the keys have been let go. */
  private boolean tryRun(Runnable code) {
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
    Runnable leaveStack = calls.stack().enterPublisher(call);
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
    Thread latest = CollectionUtils.lastElement(threads);
    if (latest == null) {
      call.holder.leftThread();
    } else {
      call.holder.movedTo(latest);
    }
  }

  /**
   * Stops counting this thread, if the work's code on it is only waiting for a signal to return.
   */
  void letGoHere() {
    if (!calls.stack().guardingCommits().contains(call)) {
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
