package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * One key's waiters on this node, in arrival order. It keeps their states and alarms in step with
 * their places; {@link KeyQueue} decides what becomes of them. For use inside an event.
 */
final class WaiterList {

  private final KeyQueue queue;
  private final KeyMutex mutex;
  private final WaitPolicy waitPolicy;
  private final long timeoutNanos;

  private final Deque<Waiter> all = new ArrayDeque<>(1);

  /** Those among {@link #all} that are overdue, in the order in which they became so. */
  private final Deque<Waiter> overdue = new ArrayDeque<>(1);

  WaiterList(KeyQueue queue, KeyMutex mutex, NodeParts node) {
    this.queue = queue;
    this.mutex = mutex;
    waitPolicy = node.waitPolicy();
    timeoutNanos = node.timeoutNanos();
  }

  // Joining.

  /** Returns whether the waiter wants to wait for a busy key, and no shutdown forbids it. */
  boolean mayWait(Waiter waiter) {
    return waiter.hasWaitTime() && waitPolicy.allowsWaitOf(waiter.waitUntil() - mutex.now());
  }

  void addWaiting(Waiter waiter) {
    add(waiter);
    waiter.beganWaiting(alarmAt(waiter.waitUntil(), waiter));
  }

  void addOverdue(Waiter waiter) {
    add(waiter);
    makeOverdue(waiter);
  }

  private void add(Waiter waiter) {
    all.add(waiter);
    waitPolicy.waiterJoined();
  }

  // Running out of time.

  /** In a shutdown, this also leaves the waiter no more than the store timeout from now. */
  void makeOverdue(Waiter waiter) {
    if (!waitPolicy.isRunning()) {
      waiter.giveUpBy(mutex.now() + timeoutNanos);
    }
    if (!waiter.isOverdue()) {
      overdue.add(waiter);
    }
    waiter.becameOverdue(alarmAt(waiter.giveUpAt(), waiter));
  }

  /** Cuts short the waits that a shutdown leaves no time for. */
  void cutLongWaitsShort() {
    for (Waiter waiter : all) {
      if (waiter.isOverdue() || !mayWait(waiter)) {
        makeOverdue(waiter);
      }
    }
  }

  private Alarm alarmAt(long instant, Waiter waiter) {
    return mutex.at(instant, () -> queue.timeIsUp(waiter));
  }

  // Leaving.

  /** Gives the first waiter the hold, and returns that waiter, which has yet to be told. */
  Waiter serveFirst(Hold hold) {
    Waiter waiter = first();
    remove(waiter);
    waiter.served(hold);
    return waiter;
  }

  /** For a waiter that is queued, or has just arrived. */
  void refuse(Waiter waiter, Refusal refusal) {
    remove(waiter);
    waiter.refused();
    mutex.afterwards(() -> waiter.announceRefusal(refusal));
  }

  void refuseAll(Predicate<Waiter> which, Refusal refusal) {
    all.stream().filter(which).toList().forEach(waiter -> refuse(waiter, refusal));
  }

  /** Does nothing to a waiter that was served or refused first. */
  void withdraw(Waiter waiter) {
    if (waiter.isQueued()) {
      remove(waiter);
      waiter.withdrawn();
    }
  }

  private void remove(Waiter waiter) {
    if (waiter.isQueued()) {
      all.remove(waiter);
      waitPolicy.waiterLeft();
    }
    if (waiter.isOverdue()) {
      overdue.remove(waiter);
    }
  }

  // Looking.

  boolean isEmpty() {
    return all.isEmpty();
  }

  int size() {
    return all.size();
  }

  Waiter first() {
    return all.getFirst();
  }

  /** Counts the waiters at the front that could hold the key together, up to a limit. */
  int countFront(int limit) {
    if (all.isEmpty()) {
      return 0;
    }
    LeaseSpec spec = first().spec();
    int most = Math.min(spec.permits(), limit);
    int count = 0;
    for (Waiter waiter : all) {
      if (count == most || !waiter.wants(spec)) {
        break;
      }
      count++;
    }
    return count;
  }

  boolean anyHasWaitTimeLeft() {
    return all.size() > overdue.size();
  }

  boolean hasOverdue() {
    return !overdue.isEmpty();
  }

  Waiter firstOverdue() {
    return overdue.getFirst();
  }

  /** Returns a copy, so that its waiters can be refused one by one. */
  List<Waiter> overdue() {
    return List.copyOf(overdue);
  }
}
