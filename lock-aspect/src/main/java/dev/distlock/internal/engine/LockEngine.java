package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Gives out locks, for one node. Nothing here blocks: a caller that may block waits on the future.
 * Futures complete on I/O and timer threads, where no user code may run. {@link KeyQueue} has the
 * design note.
 */
public final class LockEngine implements AutoCloseable {

  private final EngineState state;

  /** Creates an engine that waits at most {@code timeout} for the store's answer. */
  public LockEngine(LockStore store, Clock clock, Duration timeout) {
    state = new EngineState(store, clock, timeout.toNanos());
    store.listen(state);
  }

  /**
   * Takes all the keys or none, within the longer of {@code waitNanos} and the store timeout. The
   * future fails with a {@link Refusal}. Cancelling it withdraws the request; if that comes too
   * late, the holds are the caller's to end.
   *
   * @param keys as {@link KeyLimits#checked} returns them
   */
  public CompletableFuture<List<Hold>> acquire(List<String> keys, LeaseSpec spec, long waitNanos) {
    long now = state.clock.now();
    long waitUntil = now + waitNanos;
    long giveUpAt = now + Math.max(waitNanos, state.timeout);
    return keys.size() == 1
        ? state.enqueue(keys.get(0), new Waiter(spec, now, waitUntil, giveUpAt))
        : state.gate.pass(new KeySetRequest(state, keys, spec, waitUntil, giveUpAt));
  }

  /** Returns the keys that this node holds or waits for. */
  public List<KeyActivity> activity() {
    return state.queues.values().stream()
        .map(KeyQueue::activity)
        .flatMap(Optional::stream)
        .toList();
  }

  public Optional<KeyActivity> activity(String key) {
    return state.queue(key).flatMap(KeyQueue::activity);
  }

  /** Returns how many holds have been lost. */
  public long losses() {
    return state.losses.sum();
  }

  /**
   * Turns away, now and from now on, each waiter with more of its wait left than the grace. A free
   * key can still be taken, since work that is finishing may need one.
   */
  public void stopWaiting(Duration grace) {
    state.limitWaits(grace.toNanos());
  }

  /** Returns whether nothing is held or asked for, and no caller awaits a release. */
  public boolean isIdle() {
    return state.gate.isIdle() && state.queues.isEmpty() && state.awaitedReleases.get() == 0;
  }

  /** Refuses all calls. Remaining holders lose their locks, whose keys are left to expire. */
  @Override
  public void close() {
    state.close();
    state.store.close();
  }
}
