package dev.distlock.internal.engine;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/**
 * One key's waiters on this node, in arrival order, and the alarms that end their waits.
 *
 * <p>A waiter whose wait time is over (a fail-fast one, from the start) is <em>overdue</em>. It
 * stays only to hear from the store.
 */
final class WaiterLine {
  private final KeyQueue queue;
  private final Deque<Waiter> all = new ArrayDeque<>(1);
  private final Deque<Waiter> overdue = new ArrayDeque<>(1);

  WaiterLine(KeyQueue queue) {
    this.queue = queue;
  }

  void add(Waiter waiter, boolean patient) {
    all.add(waiter);
    waiter.waiting = true;
    queue.engine.waiters.incrementAndGet();
    if (patient) {
      waiter.alarm = queue.at(waiter.waitUntil, () -> queue.timeIsUp(waiter));
    } else {
      makeOverdue(waiter);
    }
  }

  void makeOverdue(Waiter waiter) {
    if (!waiter.overdue) {
      waiter.overdue = true;
      overdue.add(waiter);
    }
    if (queue.engine.isShuttingDown()) {
      waiter.giveUpAt = Math.min(waiter.giveUpAt, queue.now() + queue.engine.timeout);
    }
    waiter.alarm.cancel();
    waiter.alarm = queue.at(waiter.giveUpAt, () -> queue.timeIsUp(waiter));
  }

  /** Cuts short the waits that a shutdown leaves no time for. */
  void endLongWaits() {
    all.stream()
        .filter(waiter -> waiter.overdue || !queue.engine.mayWait(waiter))
        .forEach(this::makeOverdue);
  }

  /** Gives the first waiter a hold, and returns what tells it so. */
  Runnable serveFirst(Lease lease) {
    Waiter waiter = first();
    remove(waiter);
    Hold hold = lease.nextHold();
    waiter.hold = hold;
    return () -> waiter.answer().complete(List.of(hold));
  }

  /** Busy, unless the waiter had time left and only the shutdown made it overdue. */
  void refuseAsBusy(Waiter waiter) {
    boolean early = queue.now() < waiter.waitUntil;
    refuse(
        waiter, early ? Refusal.shuttingDown(queue.key) : Refusal.busy(queue.key, queue.holder()));
  }

  /** Refuses the overdue waiters that match, but for the first {@code spared} of them. */
  void refuseOverdue(Predicate<Waiter> which, long spared) {
    overdue.stream().filter(which).skip(spared).toList().forEach(this::refuseAsBusy);
  }

  /** From the front only, or a burst of readers would cost a scan of them all at each event. */
  void refuseOverdueWhile(Predicate<Waiter> blocked) {
    while (!overdue.isEmpty() && blocked.test(overdue.getFirst())) {
      refuseAsBusy(overdue.getFirst());
    }
  }

  void refuseAll(Predicate<Waiter> which, Refusal refusal) {
    all.stream().filter(which).toList().forEach(waiter -> refuse(waiter, refusal));
  }

  void refuse(Waiter waiter, Refusal refusal) {
    remove(waiter);
    queue.afterwards(() -> waiter.answer().completeExceptionally(refusal));
  }

  void remove(Waiter waiter) {
    if (waiter.waiting) {
      waiter.waiting = false;
      waiter.alarm.cancel();
      all.remove(waiter);
      queue.engine.waiters.decrementAndGet();
    }
    if (waiter.overdue) {
      overdue.remove(waiter);
    }
  }

  /** Counts the waiters at the front that could hold the key together, up to a limit. */
  int countFront(int limit) {
    int count = 0;
    for (Waiter waiter : all) {
      if (count == Math.min(waiter.spec.permits(), limit) || !waiter.spec.equals(first().spec)) {
        break;
      }
      count++;
    }
    return count;
  }

  Waiter first() {
    return all.getFirst();
  }

  /** Returns whether a claim that finds the key busy should keep a place in line. */
  boolean hasPatientWaiter() {
    return all.size() > overdue.size();
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  int size() {
    return all.size();
  }
}
