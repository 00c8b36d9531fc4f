package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * This node's belief that it has a key. The belief ends before the store's does: its deadline
 * counts from when a request was sent, less a margin for clock drift, and once past is never
 * revived.
 *
 * <p>A lease has one {@link Hold} at a time. For use inside an event, unless a method says not.
 */
final class Lease {

  private static final Log LOG = LogFactory.getLog(LockEngine.class);

  /** The most holds in one turn. It scales fences into tokens, so every node must agree on it. */
  private static final int TURN_HOLDS = 64;

  /** After this time the lease is not handed over again, so that other nodes get the key. */
  private static final long TURN_NANOS = MILLISECONDS.toNanos(10);

  // A holder is reported as stuck once it has had the key for longer than both of these.
  private static final long STUCK_NANOS = MINUTES.toNanos(1);
  private static final int STUCK_LEASES = 10;

  /** A lease leaves {@code HELD} once, in {@link #end}, and changes no more. */
  private enum State {
    HELD,
    /** It ended under its holder. The key may still be in the store, until the hold ends. */
    LOST,
    RELEASED
  }

  private final KeyQueue queue;
  private final KeyMutex mutex;
  private final NodeParts node;
  private final Claim claim;
  private final Owner owner;
  private final LeaseSpec spec;
  private final long fence;
  private final long startedAt;
  private final Renewal renewal;

  private State state = State.HELD;
  private long deadline;
  private MinimumHold minimumHold;
  private Hold currentHold;
  private int holdsGiven;
  private Alarm forcedRelease = Alarm.NONE;
  private boolean reportedAsStuck;

  Lease(KeyQueue queue, KeyMutex mutex, NodeParts node, Claim claim, long fence, long deadline) {
    this.queue = queue;
    this.mutex = mutex;
    this.node = node;
    this.claim = claim;
    this.fence = fence;
    this.deadline = deadline;
    owner = claim.owner();
    spec = owner.spec();
    startedAt = mutex.now();
    minimumHold = MinimumHold.of(startedAt, spec.minHoldMillis());
    renewal = new Renewal(this, mutex, node, owner);
    currentHold = newHold();
  }

  /** Begins the renewals. A grant is shorter than a full lease, so that is extended at once. */
  void start(long askedAt, long validMillis) {
    node.leaseCounts().leaseBegan();
    renewal.scheduleAfter(askedAt);
    if (validMillis < spec.leaseMillis()) {
      renewal.renewUrgently();
    }
  }

  /** Each hold's token is above those of this turn so far, and below those of the next fence. */
  private Hold newHold() {
    return new Hold(this, mutex, node, owner.key(), fence * TURN_HOLDS + holdsGiven++);
  }

  // These change nothing, and may also be used in KeyMutex.read.

  Hold currentHold() {
    return currentHold;
  }

  Occupant occupant() {
    return currentHold.occupant();
  }

  boolean belongsTo(Owner other) {
    return owner.id() == other.id();
  }

  boolean isShared() {
    return spec.shared();
  }

  long ageAt(long now) {
    return now - startedAt;
  }

  long deadline() {
    return deadline;
  }

  boolean isValidAt(long now) {
    return state == State.HELD && now < deadline;
  }

  // Staying alive.

  /** Returns whether the lease stands, and records its loss if the deadline has just passed. */
  boolean checkHeld() {
    if (mutex.now() >= deadline) {
      lose(Loss.EXPIRED);
    }
    return state == State.HELD;
  }

  /** Returns the time to live that a renewal must ask for, to cover the minimum hold as well. */
  long millisToRenew() {
    return Math.max(spec.leaseMillis(), minimumHold.millisLeftAt(mutex.now()));
  }

  /** Moves the deadline, for a renewal that the store has confirmed. */
  void renewed(long sentAt) {
    long trustedUntil = node.store().trustedUntil(owner);
    long confirmedUntil = Math.min(Clock.deadline(sentAt, spec.leaseMillis()), trustedUntil);
    deadline = Math.max(deadline, confirmedUntil);
  }

  /** Completes the future once a renewal sent from now on is answered, or the lease has ended. */
  void confirm(CompletableFuture<Boolean> done) {
    renewal.confirm(done);
  }

  /** Raises the minimum hold, for a caller that re-enters with a longer one. */
  void keepFor(long millis) {
    minimumHold = minimumHold.extendedBy(mutex.now(), millis);
    if (minimumHold.until() > deadline) {
      renewal.renewUrgently();
    }
  }

  void warnIfStuck() {
    long age = ageAt(mutex.now());
    if (!reportedAsStuck && age > Math.max(STUCK_NANOS, STUCK_LEASES * leaseNanos())) {
      reportedAsStuck = true;
      warn(
          "has been held for %d s, by %s. Is its holder stuck?"
              .formatted(NANOSECONDS.toSeconds(age), occupant().describe()));
    }
  }

  // Ending.

  /** Ends the current hold. The future completes when the key is free or passed on. */
  CompletableFuture<?> release() {
    return handOverOrRelease(minimumHold);
  }

  /** As {@link #release}, but the key is not kept for the rest of the minimum hold. */
  CompletableFuture<?> abandon() {
    return handOverOrRelease(MinimumHold.NONE);
  }

  private CompletableFuture<?> handOverOrRelease(MinimumHold owed) {
    if (checkHeld() && mayHandOver() && queue.nextWaiterWants(spec)) {
      currentHold = newHold();
      queue.handOver(currentHold);
      return Hold.DONE;
    }
    Release release = new Release(node, owner, owed, () -> mutex.run(this::releaseFoundKeyGone));
    claim.retire(release);
    forcedRelease.cancel();
    if (state == State.HELD) {
      end(State.RELEASED);
      queue.leaseReleased(this);
    }
    return release.done();
  }

  /** A minimum hold keeps the next waiter out too, and only the store can time that. */
  private boolean mayHandOver() {
    boolean turnGoesOn = holdsGiven < TURN_HOLDS && ageAt(mutex.now()) < TURN_NANOS;
    return turnGoesOn && !spec.shared() && minimumHold.isNone();
  }

  /** Past the deadline the key may have expired after the work was done, which is no loss. */
  private void releaseFoundKeyGone() {
    if (mutex.now() < deadline) {
      reportLoss(Loss.TAKEN_AWAY);
    }
  }

  /** The work may never end, and the store may never let the key expire, so the engine frees it. */
  void takeAway(Loss why) {
    if (state == State.HELD) {
      lose(why);
      forcedRelease = node.clock().after(leaseNanos(), currentHold::release);
    }
  }

  void lose(Loss loss) {
    if (state == State.HELD) {
      end(State.LOST);
      queue.leaseLost(this);
      reportLoss(loss);
    }
  }

  private void end(State last) {
    state = last;
    node.leaseCounts().leaseEnded();
    renewal.stop();
  }

  /** The holder is told first, since writing the log line may take a while. */
  private void reportLoss(Loss loss) {
    if (currentHold.loss() == null) {
      currentHold.lost(loss);
      node.leaseCounts().holdLost();
      warn("was lost: " + loss.reason());
    }
  }

  private void warn(String what) {
    mutex.afterwards(() -> LOG.warn("Lock " + Text.quote(owner.key()) + " " + what));
  }

  private long leaseNanos() {
    return MILLISECONDS.toNanos(spec.leaseMillis());
  }
}
