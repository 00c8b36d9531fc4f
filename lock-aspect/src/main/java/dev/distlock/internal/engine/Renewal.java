package dev.distlock.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import java.util.concurrent.CompletableFuture;

/**
 * Renews one lease: on a timer, and at once when a commit or a grant depends on it. The timer also
 * rings at the deadline, so a lease that cannot be renewed is lost on time. For use inside an
 * event.
 */
final class Renewal {

  /** Far shorter than most leases, so that a key that was taken away is soon noticed. */
  private static final long USUAL_GAP_NANOS = SECONDS.toNanos(1);

  /** With more leases than this, a node renews each less often, as far as they allow. */
  private static final int MAX_PER_SECOND = 10_000;

  /** A slowed pace leaves room for this many renewals before the deadline. */
  private static final int MIN_BEFORE_DEADLINE = 3;

  private static final int MIN_PER_LEASE = 4;

  /** A renewal comes early by at most one such part of the gap, to meet others in a batch. */
  private static final int GRID_STEPS_PER_GAP = 16;

  private static final CompletableFuture<Boolean> NOTHING_TO_CONFIRM = completedFuture(true);

  private enum Priority {
    ROUTINE,
    /** It may overtake the store's other operations. */
    URGENT
  }

  private final Lease lease;
  private final KeyMutex mutex;
  private final LockStore store;
  private final LeaseCounts leaseCounts;
  private final Owner owner;

  private Alarm nextTick = Alarm.NONE;
  private int unanswered;
  private int faultsInARow;

  /** The latest that was asked for. Completing it completes the earlier ones too. */
  private CompletableFuture<Boolean> confirmation = NOTHING_TO_CONFIRM;

  Renewal(Lease lease, KeyMutex mutex, NodeParts node, Owner owner) {
    this.lease = lease;
    this.mutex = mutex;
    this.store = node.store();
    this.leaseCounts = node.leaseCounts();
    this.owner = owner;
  }

  /** As {@link Lease#confirm}. */
  void confirm(CompletableFuture<Boolean> done) {
    CompletableFuture<Boolean> earlier = confirmation;
    done.thenRun(() -> earlier.complete(true));
    confirmation = done;
    if (lease.checkHeld()) {
      send(Priority.URGENT);
    } else {
      completeAfterwards(done);
    }
  }

  void renewUrgently() {
    if (lease.checkHeld()) {
      send(Priority.URGENT);
    }
  }

  /** The lease has ended, which is also the answer for whoever awaits a confirmation. */
  void stop() {
    nextTick.cancel();
    completeAfterwards(confirmation);
  }

  private void tick() {
    if (!lease.checkHeld()) {
      return;
    }
    scheduleAfter(mutex.now());
    if (unanswered == 0) {
      boolean retriesAConfirmation = !confirmation.isDone() && faultsInARow > 0;
      send(retriesAConfirmation ? Priority.URGENT : Priority.ROUTINE);
    }
    lease.warnIfStuck();
  }

  private void send(Priority priority) {
    // A confirmation that is asked for later needs a later renewal: this one may predate a loss.
    CompletableFuture<Boolean> confirmedByThis = confirmation;
    long sentAt = mutex.now();
    long millis = lease.millisToRenew();
    unanswered++;
    mutex.send(
        () -> store.renew(owner, millis, priority == Priority.URGENT),
        owned -> {
          answered(owned, sentAt);
          completeAfterwards(confirmedByThis);
        },
        fault -> failed());
  }

  private void answered(boolean owned, long sentAt) {
    unanswered--;
    faultsInARow = 0;
    if (!lease.checkHeld()) {
      return;
    }
    if (owned) {
      lease.renewed(sentAt);
    } else {
      lease.lose(Loss.TAKEN_AWAY);
    }
  }

  private void failed() {
    unanswered--;
    if (lease.checkHeld()) {
      tickAt(mutex.now() + Math.min(Backoff.nanosAfter(++faultsInARow), gapNanos()));
    }
  }

  private void completeAfterwards(CompletableFuture<Boolean> awaited) {
    if (!awaited.isDone()) {
      mutex.afterwards(() -> awaited.complete(true));
    }
  }

  /** Sets the next tick a little early, on a grid that all leases share, so that they batch. */
  void scheduleAfter(long lastSentAt) {
    long gap = gapNanos();
    long grid = Long.highestOneBit(Math.min(gap, USUAL_GAP_NANOS) / GRID_STEPS_PER_GAP);
    tickAt((lastSentAt + gap) / grid * grid);
  }

  private void tickAt(long instant) {
    nextTick.cancel();
    nextTick = mutex.at(Math.min(instant, lease.deadline()), this::tick);
  }

  private long gapNanos() {
    long paced = leaseCounts.held() * SECONDS.toNanos(1) / MAX_PER_SECOND;
    long affordable = (lease.deadline() - mutex.now()) / MIN_BEFORE_DEADLINE;
    long gap = Math.max(USUAL_GAP_NANOS, Math.min(paced, affordable));
    return Math.min(gap, MILLISECONDS.toNanos(owner.spec().leaseMillis()) / MIN_PER_LEASE);
  }
}
