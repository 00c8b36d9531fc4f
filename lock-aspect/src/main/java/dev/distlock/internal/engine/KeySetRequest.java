package dev.distlock.internal.engine;

import static java.util.concurrent.CompletableFuture.allOf;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.Futures;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Unforeseen;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes several keys, all or none, in steps. Each step has one {@link Waiter} for each of its keys.
 *
 * <p>It waits for a key only while holding exactly the keys that sort before it, so no two requests
 * can wait for each other. Without waiting, it tries many keys in one step: all of them at first.
 * If one is busy, it gives back the later ones and waits for that key alone. Then it tries twice as
 * many each step, so that the keys it gives back stay in proportion to those it keeps.
 *
 * <p>Each step is started by the end of the last, so the steps need no monitor among themselves.
 * Only a withdrawal runs beside them.
 */
final class KeySetRequest implements KeyRequest {

  private enum Step {
    /** Any number of keys, of which none is waited for. */
    TRY,
    /** The one key that was busy. */
    WAIT
  }

  private final KeyQueues queues;
  private final Clock clock;
  private final List<String> keys;
  private final LeaseSpec spec;
  private final WaitLimits limits;
  private final CompletableFuture<List<Hold>> answer = new CompletableFuture<>();

  /** Those of every step so far. A withdrawal reaches all that was won through them. */
  @GuardedBy("this")
  private final List<Waiter> allWaiters = new ArrayList<>();

  /** The holds of the first keys, with no gap. */
  private final List<Hold> held = new ArrayList<>();

  /** The refusal that began the latest wait, if that was for a busy key. */
  private @Nullable Refusal lastBusy;

  /** When a wait last began or ended. */
  private long lastWaitedAt;

  KeySetRequest(
      KeyQueues queues, Clock clock, List<String> keys, LeaseSpec spec, WaitLimits limits) {
    this.queues = queues;
    this.clock = clock;
    this.keys = keys;
    this.spec = spec;
    this.limits = limits;
  }

  int size() {
    return keys.size();
  }

  @Override
  public CompletableFuture<List<Hold>> answer() {
    return answer;
  }

  @Override
  public CompletableFuture<?> withdraw() {
    boolean refused = !answer.cancel(false) && answer.isCompletedExceptionally();
    // A refusal has given its keys back, and has waited for that as long as the caller's time
    // allowed.
    return refused ? Hold.DONE : withdrawWaiters();
  }

  private CompletableFuture<?> withdrawWaiters() {
    // One for all the keys, and already wrapped: each further exception costs a stack trace.
    var cause = new CompletionException("withdrawn", null);
    return forAll(waitersSoFar(), waiter -> waiter.withdrawWith(cause));
  }

  private synchronized List<Waiter> waitersSoFar() {
    return List.copyOf(allWaiters);
  }

  /** Returns false after a withdrawal, which would not know of these waiters. */
  private synchronized boolean register(List<Waiter> waiters) {
    if (answer.isCancelled()) {
      return false;
    }
    allWaiters.addAll(waiters);
    return true;
  }

  /** Makes the first try. The future completes when that is over, and never fails. */
  CompletableFuture<?> start() {
    return take(Step.TRY, keys.size());
  }

  /** Asks for the next keys, at most so many. */
  private CompletableFuture<?> take(Step step, int count) {
    long now = clock.now();
    WaitLimits stepLimits = step == Step.WAIT ? limits.waitingFrom(now) : limits.tryingAt(now);
    List<Waiter> waiters = new ArrayList<>();
    for (String key : keys.subList(held.size(), Math.min(held.size() + count, keys.size()))) {
      waiters.add(new Waiter(key, spec, stepLimits));
    }
    if (!register(waiters)) {
      return Hold.DONE;
    }
    waiters.forEach(queues::enqueue);
    return forAll(waiters, Waiter::answer)
        .handle((all, anyFailure) -> waiters)
        .thenAccept(answered -> stepEnded(step, answered));
  }

  private void stepEnded(Step step, List<Waiter> waiters) {
    if (answer.isCancelled()) {
      return; // The withdrawal frees what was won.
    }
    try {
      review(step, waiters);
    } catch (RuntimeException | Error e) {
      Unforeseen.log("taking several locks", e);
      answer.completeExceptionally(e);
      withdrawWaiters();
    }
  }

  private void review(Step step, List<Waiter> waiters) {
    Throwable firstFailure = null;
    List<Hold> beyondTheGap = new ArrayList<>();
    for (Waiter waiter : waiters) {
      if (!waiter.answer().isCompletedExceptionally()) {
        (firstFailure == null ? held : beyondTheGap).addAll(Futures.valueOf(waiter.answer()));
      } else if (firstFailure == null) {
        firstFailure = Futures.failureOf(waiter.answer());
      }
    }
    if (firstFailure == null) {
      stepSucceeded(step, waiters.size());
    } else if (firstFailure instanceof Refusal refusal && isWorthWaitingOut(refusal)) {
      beyondTheGap.forEach(Hold::abandon);
      waitOut(refusal);
    } else {
      held.addAll(beyondTheGap);
      fail(reasonToGive(firstFailure));
    }
  }

  private void stepSucceeded(Step step, int size) {
    if (step == Step.WAIT) {
      lastWaitedAt = clock.now();
    }
    if (held.size() < keys.size()) {
      take(Step.TRY, 2 * size);
      return;
    }
    for (Hold hold : held) {
      if (!hold.isHeld()) {
        fail(Refusal.lostWhileWaiting(hold.key()));
        return;
      }
    }
    answer.complete(held);
  }

  private boolean isWorthWaitingOut(Refusal refusal) {
    return (refusal.isBusy() || refusal.isOutage()) && clock.now() < limits.waitUntil();
  }

  private void waitOut(Refusal refusal) {
    lastBusy = refusal.isBusy() ? refusal : null;
    lastWaitedAt = clock.now();
    take(Step.WAIT, 1);
  }

  /**
   * A wait for a busy key may use up nearly all the time, and leave the store none to answer the
   * next step. The caller is then told "busy", since nothing suggests an outage.
   */
  private Throwable reasonToGive(Throwable failure) {
    boolean storeFailed =
        failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.STORE_FAULT;
    boolean timeIsUp = clock.now() >= limits.giveUpAt();
    boolean waitedToTheEnd = lastWaitedAt > limits.giveUpAt() - SeenHolder.RECENT_NANOS;
    return lastBusy != null && !storeFailed && timeIsUp && waitedToTheEnd ? lastBusy : failure;
  }

  /** Frees the keys first, so that a caller who tries again does not meet its own holds. */
  private void fail(Throwable failure) {
    CompletableFuture<Boolean> freed = clock.timeout(limits.giveUpAt() - clock.now());
    freed.thenRun(() -> answer.completeExceptionally(failure));
    forAll(held, Hold::abandon).thenRun(() -> freed.complete(true));
  }

  private static <T> CompletableFuture<?> forAll(
      List<T> items, Function<T, CompletableFuture<?>> action) {
    return allOf(items.stream().map(action).toArray(CompletableFuture<?>[]::new));
  }
}
