package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreListener;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** What all the keys of one engine share. A key has a queue only while it is in use. */
abstract class EngineState implements StoreListener {

  final LockStore store;
  final Clock clock;
  final long timeout;
  final KeySetGate gate;
  final Map<String, KeyQueue> queues = new ConcurrentHashMap<>();
  final AtomicInteger awaitedReleases = new AtomicInteger();
  final AtomicInteger retriedReleases = new AtomicInteger();

  final AtomicInteger waiters = new AtomicInteger();
  final LongAdder leases = new LongAdder();
  final LongAdder losses = new LongAdder();

  volatile long longestWait = Long.MAX_VALUE;
  volatile boolean closed;

  private final Map<String, Integer> leftovers = new ConcurrentHashMap<>();
  private final AtomicLong ownerIds = new AtomicLong();

  EngineState(LockStore store, Clock clock, long timeout) {
    this.store = store;
    this.clock = clock;
    this.timeout = timeout;
    gate = new KeySetGate(clock);
  }

  /** Returns the pause after so many faults in a row: short enough to recover within a second. */
  static long backoff(int faults) {
    return MILLISECONDS.toNanos(25L << Math.min(faults - 1, 4));
  }

  Waiter enqueue(String key, Waiter waiter) {
    KeyQueue queue = queues.computeIfAbsent(key, k -> new KeyQueue(this, k));
    queue.run(() -> queue.admit(waiter));
    return waiter;
  }

  @Override
  public void granted(GrantNotice notice) {
    queue(notice.key()).ifPresent(queue -> queue.run(() -> queue.claims.deliver(notice)));
  }

  @Override
  public void revoked(Owner owner) {
    queue(owner.key()).ifPresent(queue -> queue.run(() -> queue.revoke(owner)));
  }

  @Override
  public void available() {
    queues.values().forEach(queue -> queue.run(queue.claims::retryNow));
  }

  Optional<KeyQueue> queue(String key) {
    return Optional.ofNullable(queues.get(key));
  }

  void countLeftover(String key, int change) {
    leftovers.merge(key, change, (count, more) -> count + more == 0 ? null : count + more);
  }

  /** Returns whether an owner that this node has given up may still have the key, or a place. */
  boolean hasLeftover(String key) {
    return leftovers.containsKey(key);
  }

  Owner newOwner(String key, LeaseSpec spec) {
    return new Owner(ownerIds.incrementAndGet(), key, spec);
  }

  boolean mayWait(Waiter waiter) {
    return waiter.waitUntil - clock.now() <= longestWait;
  }

  boolean isShuttingDown() {
    return longestWait != Long.MAX_VALUE;
  }
}
