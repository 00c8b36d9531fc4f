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
public final class LockEngine extends EngineState implements AutoCloseable {

  /** Creates an engine that waits at most {@code timeout} for the store's answer. */
  public LockEngine(LockStore store, Clock clock, Duration timeout) {
    super(store, clock, timeout.toNanos());
    store.listen(this);
  }

  /**
   * As {@link #request}, for a caller that need not know when withdrawn keys are free. Cancelling
   * the future withdraws the request; if that comes too late, the holds are the caller's to end.
   */
  public CompletableFuture<List<Hold>> acquire(List<String> keys, LeaseSpec spec, long waitNanos) {
    KeyRequest request = request(keys, spec, waitNanos);
    CompletableFuture<List<Hold>> answer = request.answer();
    answer.whenComplete(
        (holds, failure) -> {
          if (answer.isCancelled()) {
            request.withdraw();
          }
        });
    return answer;
  }

  /**
   * Asks for all the keys or none. The answer comes within the longer of {@code waitNanos} and the
   * store timeout.
   *
   * @param keys as {@link KeyLimits#checked} returns them
   */
  public KeyRequest request(List<String> keys, LeaseSpec spec, long waitNanos) {
    long now = clock.now();
    long waitUntil = now + waitNanos;
    long giveUpAt = now + Math.max(waitNanos, timeout);
    return keys.size() == 1
        ? enqueue(keys.get(0), new Waiter(spec, now, waitUntil, giveUpAt))
        : gate.pass(new KeySetRequest(this, keys, spec, waitUntil, giveUpAt));
  }

  /** Returns the keys that this node holds or waits for. */
  public List<KeyActivity> activity() {
    return queues.values().stream().flatMap(queue -> queue.activity().stream()).toList();
  }

  public Optional<KeyActivity> activity(String key) {
    return queue(key).flatMap(KeyQueue::activity);
  }

  /** Returns how many holds have been lost. */
  public long losses() {
    return losses.sum();
  }

  /**
   * Turns away, now and from now on, each waiter with more of its wait left than the grace. A free
   * key can still be taken, since work that is finishing may need one.
   */
  public synchronized void stopWaiting(Duration grace) {
    longestWait = Math.min(longestWait, grace.toNanos());
    queues.values().forEach(queue -> queue.run(queue::windDown));
  }

  /** Returns whether nothing is held or asked for, and no caller awaits a release. */
  public boolean isIdle() {
    return gate.isIdle() && queues.isEmpty() && awaitedReleases.get() == 0;
  }

  /** Refuses all calls. Remaining holders lose their locks, whose keys are left to expire. */
  @Override
  public void close() {
    closed = true;
    gate.remove();
    stopWaiting(Duration.ZERO);
    store.close();
  }
}
