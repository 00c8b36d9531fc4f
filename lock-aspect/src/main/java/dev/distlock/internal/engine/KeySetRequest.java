package dev.distlock.internal.engine;

import static java.util.concurrent.CompletableFuture.allOf;

import dev.distlock.internal.Futures;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Takes several keys, all or none.
 *
 * <p>It waits for a key only while holding exactly the keys that sort before it, so no two requests
 * can wait for each other. Without waiting, it tries many keys in one step: all of them at first;
 * after a busy one, that key alone and then twice as many each step, so that the keys it must give
 * back stay in proportion to those it keeps.
 *
 * <p>One step runs at a time, each started by the end of the last.
 */
final class KeySetRequest implements KeyRequest {

  private final EngineState engine;
  private final List<String> keys;
  private final LeaseSpec spec;
  private final long waitUntil;
  private final long giveUpAt;
  private final List<Hold> held = new ArrayList<>();
  private final List<Waiter> asked = new ArrayList<>();
  private final CompletableFuture<List<Hold>> answer = new CompletableFuture<>();
  private @Nullable Refusal lastBusy;
  private long lastBusyAt;

  KeySetRequest(
      EngineState engine, List<String> keys, LeaseSpec spec, long waitUntil, long giveUpAt) {
    this.engine = engine;
    this.keys = keys;
    this.spec = spec;
    this.waitUntil = waitUntil;
    this.giveUpAt = giveUpAt;
  }

  int size() {
    return keys.size();
  }

  /** Returns how long the first try may be put off, and still have time for its answer. */
  long longestDelay() {
    return engine.timeout / 4;
  }

  /** Makes the first try. The future completes with its outcome, and never fails. */
  CompletableFuture<?> start() {
    return answer.isCancelled() ? Hold.DONE : take(keys.size(), false);
  }

  @Override
  public CompletableFuture<List<Hold>> answer() {
    return answer;
  }

  @Override
  public CompletableFuture<?> withdraw() {
    answer.cancel(false);
    List<Waiter> all;
    synchronized (this) {
      all = List.copyOf(asked);
    }
    // One for all the keys, and already wrapped: each further exception costs a stack trace.
    var cause = new CompletionException("cancelled", null);
    return allOf(all.stream().map(w -> w.withdraw(cause)).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> take(int count, boolean wait) {
    long now = engine.clock.now();
    List<Waiter> waiters = new ArrayList<>();
    for (int i = Math.min(count, keys.size() - held.size()); i > 0; i--) {
      waiters.add(new Waiter(spec, now, wait ? waitUntil : now, giveUpAt));
    }
    synchronized (this) {
      if (answer.isCancelled()) {
        return Hold.DONE;
      }
      asked.addAll(waiters);
    }
    for (int i = 0; i < waiters.size(); i++) {
      engine.enqueue(keys.get(held.size() + i), waiters.get(i));
    }
    return allOf(waiters.stream().map(Waiter::answer).toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true)
        .thenRun(() -> review(waiters, wait));
  }

  private void review(List<Waiter> waiters, boolean waited) {
    if (answer.isCancelled()) {
      return;
    }
    Throwable failure = null;
    List<Hold> surplus = new ArrayList<>();
    for (Waiter waiter : waiters) {
      if (!waiter.answer().isCompletedExceptionally()) {
        (failure == null ? held : surplus).addAll(Futures.valueOf(waiter.answer()));
      } else if (failure == null) {
        failure = Futures.failureOf(waiter.answer());
      }
    }
    if (failure == null && waited) {
      lastBusyAt = engine.clock.now();
    }
    if (failure == null && held.size() < keys.size()) {
      take(2 * waiters.size(), false);
    } else if (failure == null) {
      succeed();
    } else if (failure instanceof Refusal refusal
        && (refusal.isBusy() || refusal.isOutage())
        && engine.clock.now() < waitUntil) {
      lastBusy = refusal.isBusy() ? refusal : null;
      lastBusyAt = engine.clock.now();
      surplus.forEach(Hold::abandon);
      take(1, true);
    } else {
      held.addAll(surplus);
      fail(blame(failure));
    }
  }

  /** A step that got no time because a busy key had used it all up is no sign of an outage. */
  private Throwable blame(Throwable failure) {
    boolean timedOut = engine.clock.now() >= giveUpAt && failure.getCause() == null;
    boolean hadNoTime = lastBusyAt > giveUpAt - HolderEvidence.FRESH_NANOS;
    return lastBusy != null && timedOut && hadNoTime ? lastBusy : failure;
  }

  private void succeed() {
    for (Hold hold : held) {
      if (!hold.isHeld()) {
        fail(Refusal.lostWhileWaiting(hold.key()));
        return;
      }
    }
    answer.complete(held);
  }

  /** Frees the keys first, so that a caller who tries again does not meet its own holds. */
  private void fail(Throwable failure) {
    CompletableFuture<Boolean> freed = engine.clock.timeout(giveUpAt - engine.clock.now());
    freed.thenRun(() -> answer.completeExceptionally(failure));
    allOf(held.stream().map(Hold::abandon).toArray(CompletableFuture<?>[]::new))
        .thenRun(() -> freed.complete(true));
  }
}
