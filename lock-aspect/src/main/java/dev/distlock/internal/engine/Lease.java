package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This node's belief that it has a key. The belief ends before the store's does: its deadline
 * counts from when a request was sent, less a margin for clock drift, and once past is never
 * revived.
 */
final class Lease {

  /** Also scales fences into tokens, so it is part of the stored format. */
  private static final int TURN_HOLDERS = 64;

  private static final long TURN_NANOS = MILLISECONDS.toNanos(10);
  private static final long USUAL_RENEWAL_GAP = SECONDS.toNanos(1);

  /** With more leases than this, a node renews each less often, as far as they allow. */
  private static final int RENEWALS_PER_SECOND = 10_000;

  private static final CompletableFuture<Boolean> NOT_ASKED = completedFuture(true);

  private enum State {
    HELD,
    LOST,
    RELEASED
  }

  final KeyQueue queue;
  final Owner owner;
  final long startedAt;

  private final Claim claim;
  private final LeaseSpec spec;
  private final long fence;
  private State state = State.HELD;
  private long deadline;
  private long keepUntil;
  private int holders;
  private @Nullable Hold holder;

  private Alarm nextTick = Alarm.NONE;

  /** The latest that was asked for. Its answer does for the earlier ones too. */
  private CompletableFuture<Boolean> confirmation = NOT_ASKED;

  private int renewals;
  private int faults;
  private boolean warned;

  Lease(KeyQueue queue, Claim claim, long fence, long sentAt, long validMillis, long deadline) {
    this.queue = queue;
    this.claim = claim;
    owner = claim.owner;
    spec = owner.spec();
    this.fence = fence;
    startedAt = queue.now();
    this.deadline = deadline;
    keepUntil = spec.minHoldMillis() == 0 ? 0 : startedAt + nanos(spec.minHoldMillis());
    queue.engine.leases.increment();
    tickAt(nextRenewal(sentAt));
    if (validMillis < spec.leaseMillis()) {
      renew(true);
    }
  }

  /** Unlike the rest, needs only the queue's monitor and not an event. */
  boolean isValidAt(long instant) {
    return state == State.HELD && instant < deadline;
  }

  /** Returns whether the lease stands, and records its loss if the deadline has just passed. */
  boolean check() {
    if (queue.now() >= deadline) {
      lose(Loss.EXPIRED);
    }
    return state == State.HELD;
  }

  Hold nextHold() {
    holder = new Hold(this, fence * TURN_HOLDERS + holders++);
    return holder;
  }

  Occupant holderDescription() {
    return requireNonNull(holder).description;
  }

  /** Raises the minimum hold, for a caller that re-enters with a longer one. */
  void keepFor(long millis) {
    keepUntil = Math.max(keepUntil, queue.now() + nanos(millis));
    if (keepUntil > deadline) {
      renew(true);
    }
  }

  /** Ends the current hold, by passing the lease on or by releasing it. */
  CompletableFuture<?> release(Hold hold, boolean used) {
    boolean held = check();
    boolean turnGoesOn = holders < TURN_HOLDERS && queue.now() - startedAt < TURN_NANOS;
    if (held && turnGoesOn && !spec.shared() && keepUntil == 0 && queue.handOff(this, spec)) {
      return Hold.DONE;
    }
    Runnable foundGone = () -> queue.run(() -> foundGone(hold));
    Release release = new Release(queue.engine, owner, used ? keepUntil : 0, foundGone);
    claim.retire(release);
    nextTick.cancel();
    end(State.RELEASED);
    return release.done;
  }

  /** Past the deadline the key may have expired after the work was done, which is no loss. */
  private void foundGone(Hold hold) {
    if (queue.now() < deadline) {
      hold.lost(Loss.TAKEN_AWAY);
    }
  }

  /** The work may never end, and the store may never let the key expire, so the engine frees it. */
  void overstayed(Hold hold) {
    if (state == State.HELD) {
      lose(Loss.HELD_TOO_LONG);
      nextTick = queue.engine.clock.after(nanos(spec.leaseMillis()), hold::release);
    }
  }

  void lose(Loss reason) {
    if (end(State.LOST)) {
      requireNonNull(holder).lost(reason);
    }
  }

  private boolean end(State next) {
    if (state != State.HELD) {
      return false;
    }
    state = next;
    queue.engine.leases.decrement();
    nextTick.cancel();
    complete(confirmation);
    queue.ended(this, next == State.LOST);
    return true;
  }

  /** Completes the future once a renewal sent from now on is answered, or the lease has ended. */
  void confirm(CompletableFuture<Boolean> done) {
    CompletableFuture<Boolean> earlier = confirmation;
    done.thenRun(() -> earlier.complete(true));
    confirmation = done;
    if (check()) {
      renew(true);
    } else {
      complete(done);
    }
  }

  private void complete(CompletableFuture<Boolean> waiting) {
    if (!waiting.isDone()) {
      queue.afterwards(() -> waiting.complete(true));
    }
  }

  /** Asks the store to extend the lease. After a fault, the next tick comes early. */
  private void renew(boolean urgent) {
    if (!check()) {
      return;
    }
    CompletableFuture<Boolean> waiting = confirmation;
    long sentAt = queue.now();
    long millis = Math.max(spec.leaseMillis(), NANOSECONDS.toMillis(keepUntil - sentAt) + 1);
    renewals++;
    queue.send(
        store -> store.renew(owner, millis, urgent),
        owned -> {
          renewals--;
          renewed(owned, sentAt);
          complete(waiting);
        },
        fault -> {
          renewals--;
          if (check()) {
            tickAt(queue.now() + Math.min(EngineState.backoff(++faults), renewalGap()));
          }
        });
  }

  private void renewed(boolean owned, long sentAt) {
    faults = 0;
    if (!check()) {
      return;
    }
    if (owned) {
      long trusted = queue.engine.store.trustedUntil(owner);
      deadline = Math.max(deadline, Math.min(Clock.deadline(sentAt, spec.leaseMillis()), trusted));
    } else {
      lose(Loss.TAKEN_AWAY);
    }
  }

  private void tick() {
    if (!check()) {
      return;
    }
    tickAt(nextRenewal(queue.now()));
    if (renewals == 0) {
      renew(!confirmation.isDone() && faults > 0);
    }
    long held = queue.now() - startedAt;
    if (!warned && held > Math.max(MINUTES.toNanos(1), 10 * nanos(spec.leaseMillis()))) {
      warned = true;
      String stuck = "has been held for %d s, by %s. Is its holder stuck?";
      queue.warn(stuck.formatted(NANOSECONDS.toSeconds(held), holderDescription().describe()));
    }
  }

  private void tickAt(long instant) {
    nextTick.cancel();
    nextTick = queue.at(Math.min(instant, deadline), this::tick);
  }

  /** A little early, on a grid that all leases share, so that their renewals go in batches. */
  private long nextRenewal(long last) {
    long gap = renewalGap();
    long grid = Long.highestOneBit(Math.min(gap, USUAL_RENEWAL_GAP) / 16);
    return (last + gap) / grid * grid;
  }

  private long renewalGap() {
    long paced = queue.engine.leases.sum() * USUAL_RENEWAL_GAP / RENEWALS_PER_SECOND;
    long gap = Math.max(USUAL_RENEWAL_GAP, Math.min(paced, (deadline - queue.now()) / 3));
    return Math.min(gap, nanos(spec.leaseMillis()) / 4);
  }

  private static long nanos(long millis) {
    return MILLISECONDS.toNanos(millis);
  }
}
