package dev.distlock.internal.reactive;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts the parts of a locked publisher's code that are running now, and keeps the call pinned
 * while there are any. A cancel cannot stop such code, so the keys must outlast it.
 */
final class WorkCount {

  /** One pin, which lasts for as long as some part is always running. */
  private static final class Pinned {
    private final Runnable unpin;
    private final CompletableFuture<?> ended = new CompletableFuture<>();

    Pinned(Runnable unpin) {
      this.unpin = unpin;
    }
  }

  private final Supplier<Optional<Runnable>> pin;
  private final Holder holder;

  @GuardedBy("this")
  private int parts;

  /** The threads that are in the work, in order of entry. One that has re-entered is here twice. */
  @GuardedBy("this")
  private final List<Thread> threads = new ArrayList<>(2);

  /** A thread that waits for the keys from inside a signal, and so cannot leave before they do. */
  @GuardedBy("this")
  private @Nullable Thread excused;

  /** Null while the work is idle. */
  @GuardedBy("this")
  private @Nullable Pinned pinned;

  /** The supplier is {@link LockedCall#pin}. */
  WorkCount(Supplier<Optional<Runnable>> pin, Holder holder) {
    this.pin = pin;
    this.holder = holder;
  }

  /** Counts a part in. Returns false instead if the keys have been let go. */
  synchronized boolean enter() {
    if (pinned == null) {
      Optional<Runnable> unpin = pin.get();
      if (unpin.isEmpty()) {
        return false;
      }
      pinned = new Pinned(unpin.get());
    }
    parts++;
    return true;
  }

  void leave() {
    synchronized (this) {
      parts--;
    }
    unpinIfIdle();
  }

  /** Stops waiting for this thread's parts, if it has any. */
  void excuseThisThread() {
    synchronized (this) {
      // Every blocking caller of the key comes here, and must not displace the one in the signal.
      if (threads.contains(Thread.currentThread())) {
        excused = Thread.currentThread();
      }
    }
    unpinIfIdle();
  }

  /**
   * The pin is given up under the monitor. A part that enters a moment later would otherwise rely
   * on a pin that is about to be removed, and run after the keys are freed.
   */
  private void unpinIfIdle() {
    Pinned over;
    synchronized (this) {
      int excusedParts = excused == null ? 0 : Collections.frequency(threads, excused);
      if (pinned == null || parts != excusedParts) {
        return;
      }
      over = pinned;
      pinned = null;
    }
    over.unpin.run();
    over.ended.complete(null);
  }

  /** Completes when no part is running. */
  synchronized CompletableFuture<?> idle() {
    return pinned == null ? Hold.DONE : pinned.ended;
  }

  synchronized void threadEntered() {
    threads.add(Thread.currentThread());
    holder.movedTo(Thread.currentThread());
  }

  /** The holder is shown on the thread that entered last and is still there. */
  synchronized void threadLeft() {
    threads.remove(Thread.currentThread());
    if (threads.isEmpty()) {
      holder.leftThread();
    } else {
      holder.movedTo(threads.get(threads.size() - 1));
    }
  }
}
