package dev.distlock.internal.call;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockBusyException;
import dev.distlock.internal.Futures;
import dev.distlock.internal.Text;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.KeyRequest;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.store.Detail;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Gets one call's keys, request by request: from its {@link Caller} if that has them, or else from
 * the engine. What it wins is unused until {@link #handOver}, and so owes no minimum hold.
 */
public final class Acquisition {

  private final LockedCall call;
  private final Caller caller;
  private final List<LockRequest> requests;
  private volatile int latest;

  @GuardedBy("this")
  private final List<CompletableFuture<List<Hold>>> answers = new ArrayList<>(1);

  @GuardedBy("this")
  private final List<KeyRequest> asked = new ArrayList<>(1);

  /** Filled under the monitor, and only until the call is released. */
  private final List<ReentrantHold> reentered = new ArrayList<>(0);

  Acquisition(LockedCall call, Caller caller) {
    this.call = call;
    this.caller = caller;
    requests = call.requests;
  }

  /**
   * The future fails with a {@link Refusal}, on any thread.
   *
   * @param blocking whether this thread is going to wait for the future
   */
  public CompletableFuture<?> begin(boolean blocking) {
    CompletableFuture<?> ready = call.factory.cancelled().outOfTheWay(call.keys, blocking);
    CompletableFuture<?> all = ready.isDone() ? acquire(0) : ready.thenCompose(done -> acquire(0));
    for (int i = 1; i < requests.size(); i++) {
      int next = i;
      all = all.thenCompose(previous -> acquire(next));
    }
    return all;
  }

  /** Returns the request that was made last, which after a refusal is the refused one. */
  LockRequest latest() {
    return requests.get(latest);
  }

  /** Returns the requests that were granted before the {@link #latest}. */
  private List<LockRequest> earlier() {
    return requests.subList(0, latest);
  }

  private CompletableFuture<?> acquire(int index) {
    latest = index;
    LockRequest request = latest();
    List<String> keys = index == 0 ? request.keys() : notTakenEarlier(request);
    if (call.holder.isHandle() || caller.isBare()) {
      return ask(request, keys, request.waitNanos());
    }
    long waitUntil = System.nanoTime() + request.waitNanos();
    CompletableFuture<?> borrowed = Hold.DONE;
    for (String key : keys) {
      borrowed =
          borrowed.thenCompose(previous -> borrow(request, key, waitUntil - System.nanoTime()));
    }
    return borrowed.thenCompose(
        all -> ask(request, keys, Math.max(0, waitUntil - System.nanoTime())));
  }

  /** Two annotations may come out at one key, which the later then re-enters. */
  private List<String> notTakenEarlier(LockRequest request) {
    return request.keys().stream().filter(key -> !request.reenters(key, earlier())).toList();
  }

  /**
   * Waits for the calls beside this one. That comes before the engine is asked: a key that one of
   * them wins stays with the transaction, and the engine would never hand it on.
   */
  private CompletableFuture<?> borrow(LockRequest request, String key, long waitNanos) {
    // A lent key is one permit, however many calls would like to share it.
    boolean together = request.spec().shared() && request.spec().permits() == Integer.MAX_VALUE;
    CompletableFuture<?> lent = caller.lend(key, together, call.finished);
    return lent == null || lent.isDone() ? Hold.DONE : Lender.within(lent, waitNanos, key);
  }

  private synchronized CompletableFuture<?> ask(
      LockRequest request, List<String> keys, long waitNanos) {
    if (call.isReleased()) {
      return Hold.DONE;
    }
    List<String> missing =
        caller.isBare() ? keys : keys.stream().filter(key -> !reenter(request, key)).toList();
    LockEngine engine = call.factory.runtime().engine();
    CompletableFuture<List<Hold>> answer = completedFuture(List.of());
    if (!missing.isEmpty()) {
      KeyRequest made = engine.request(missing, request.spec(), waitNanos);
      asked.add(made);
      answer = made.answer();
    }
    answers.add(answer);
    return answer;
  }

  /** Returns false if the key must come from the engine. */
  private boolean reenter(LockRequest request, String key) {
    ReentrantHold outer = caller.holdFor(request, key);
    return outer != null && outer.reenter(call) && reentered.add(outer);
  }

  /** Returns every key's hold, sorted by key. For when {@link #begin} has succeeded. */
  synchronized List<ReentrantHold> handOver() {
    List<ReentrantHold> all = new ArrayList<>(call.keys.size());
    for (int i = 0; i < answers.size(); i++) {
      for (Hold hold : Futures.valueOf(answers.get(i))) {
        if (i < latest && !hold.isHeld()) {
          throw Refusal.lostWhileWaiting(hold.key());
        }
        all.add(new ReentrantHold(hold, requests.get(i).spec().shared(), call));
      }
    }
    all.addAll(reentered);
    all.sort(Comparator.comparing(key -> key.hold.key()));
    return all;
  }

  private synchronized List<KeyRequest> asked() {
    return List.copyOf(asked);
  }

  /**
   * Gives up in place of {@link #handOver}. The call counts as released by now, so nothing more is
   * asked for. The future completes once the won keys are free.
   */
  CompletableFuture<?> withdraw() {
    List<CompletableFuture<?>> freed = new ArrayList<>();
    asked().forEach(request -> freed.add(request.withdraw()));
    reentered.forEach(key -> freed.add(key.leave(call)));
    return CompletableFuture.allOf(freed.toArray(CompletableFuture<?>[]::new));
  }

  /**
   * Returns what a call whose key is busy fails with. Call it on the caller's thread. Applications
   * show the message to their clients, so the holder and the other keys are only in the stack
   * trace.
   */
  public LockBusyException explain(Refusal refusal) {
    Set<String> kept = caller.keptKeys();
    kept.addAll(LockRequest.union(earlier(), LockRequest::keys));
    kept.remove(refusal.key());
    String advice = "someone else holds it. Try again later, or allow a longer waitTime";
    if (refusal.isHeldOn(Thread.currentThread())) {
      advice =
          "the caller's own thread holds it. A longer waitTime cannot help a caller that waits for"
              + " itself: it does not re-enter a handle or a suspended transaction's key, and a"
              + " handle re-enters nothing";
    } else if (!kept.isEmpty()) {
      advice =
          "someone else holds it, and the caller or its transaction already keeps other keys. If"
              + " the holder is waiting for those, they are deadlocked and a longer waitTime cannot"
              + " help: take the keys in one order everywhere, or in one key expression";
    }
    var busy = new LockBusyException(refusal.key(), advice, refusal.holder());
    busy.addSuppressed(
        new Detail(
            "It is held by "
                + busy.holder()
                + (kept.isEmpty() ? "" : ". The caller keeps " + Text.quote(kept))));
    return busy;
  }
}
