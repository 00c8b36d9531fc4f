package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreFault;
import java.util.concurrent.CompletableFuture;

/** Removes an owner from the store. The attempts go on until one is answered. */
final class Release {

  /** Bounds memory in a long outage. Keys beyond this are left to expire. */
  private static final int MAX_RETRIED = 10_000;

  /** Completes with the store's answer or after the store timeout, and never fails. */
  final CompletableFuture<Boolean> done;

  private final EngineState engine;
  private final Owner owner;
  private final long keepUntil;
  private final Runnable foundGone;
  private int faults;
  private boolean mayHaveRun;
  private boolean leftover;

  /**
   * Starts the timeout; {@link #send} must follow, or {@link #finish} if there is nothing to
   * remove.
   *
   * @param keepUntil when the minimum hold ends; 0 if there is none
   * @param foundGone runs, before {@link #done} completes, if the owner surely had no hold left
   */
  Release(EngineState engine, Owner owner, long keepUntil, Runnable foundGone) {
    this.engine = engine;
    this.owner = owner;
    this.keepUntil = keepUntil;
    this.foundGone = foundGone;
    engine.awaitedReleases.incrementAndGet();
    done = engine.clock.timeout(engine.timeout);
    done.thenRun(engine.awaitedReleases::decrementAndGet);
  }

  /** Until this release is done, a later ask may overtake it and find the owner in the way. */
  void markAsLeftover() {
    if (!leftover) {
      leftover = true;
      engine.countLeftover(owner.key(), 1);
    }
  }

  void send(boolean barLateAsks) {
    long keepNanos = keepUntil == 0 ? 0 : keepUntil - engine.clock.now();
    long keepMillis = keepNanos > 0 ? NANOSECONDS.toMillis(keepNanos) + 1 : 0;
    var answer = engine.store.release(owner, keepMillis, barLateAsks);
    answer.whenComplete(
        (owned, failure) -> {
          if (failure == null) {
            answered(owned);
          } else {
            failed(StoreFault.of(failure), barLateAsks);
          }
        });
  }

  private void answered(boolean owned) {
    // "Not yours" may be the work of an earlier attempt, if one may have run.
    if (!owned && !mayHaveRun && !done.isDone()) {
      foundGone.run();
    }
    finish();
  }

  private void failed(StoreFault fault, boolean barLateAsks) {
    mayHaveRun |= fault.kind() == StoreFault.Kind.IN_DOUBT;
    boolean tooMany = faults++ == 0 && engine.retriedReleases.incrementAndGet() > MAX_RETRIED;
    if (tooMany || fault.kind() == StoreFault.Kind.PERMANENT) {
      finish();
    } else {
      markAsLeftover();
      engine.clock.after(EngineState.backoff(faults), () -> send(barLateAsks));
    }
  }

  void finish() {
    if (leftover) {
      engine.countLeftover(owner.key(), -1);
    }
    if (faults > 0) {
      engine.retriedReleases.decrementAndGet();
    }
    done.complete(true);
  }
}
