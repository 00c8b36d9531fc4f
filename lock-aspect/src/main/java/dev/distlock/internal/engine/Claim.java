package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.store.Answer;
import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreFault;
import org.jspecify.annotations.Nullable;

/**
 * One owner value, asking the store for a key until it wins or is abandoned. It has at most one ask
 * outstanding, and remembers what its asks may have left in the store, so that its release can
 * remove that. For use inside an event.
 */
final class Claim {

  /** Keeps the place in line alive, and covers a lost grant and a holder that sends none. */
  private static final long ASK_AGAIN_NANOS = MILLISECONDS.toNanos(250);

  /** For when no grant will say that the key has become free. */
  private static final long POLL_NANOS = MILLISECONDS.toNanos(20);

  /** Long enough for the release that this node is about to send to go first. */
  private static final long SOON_NANOS = MILLISECONDS.toNanos(1);

  private enum State {
    /** It wants the key, and has no place in the store's line. */
    TRYING,
    /** It wants the key, and has a place. */
    IN_LINE,
    /** It has become a lease. */
    WON,
    /** Its release has begun. The owner value never asks again. */
    RETIRED
  }

  /** This is apart from the state, since a grant or a release may come before the answer. */
  private enum LatestAsk {
    /** Answered or failed, or not made yet. */
    SETTLED,
    OUTSTANDING,
    /** Outstanding, and the key may have become free since it was sent. */
    OUTDATED
  }

  /** What its asks may have left in the store. Only ever moves forward. */
  private enum LeftInStore {
    NOTHING,
    /** The key, or a place in line. */
    ENTRY,
    /** An ask got no answer, and may yet arrive. */
    UNKNOWN
  }

  private final KeyQueue queue;
  private final KeyMutex mutex;
  private final NodeParts node;
  private final LockStore store;
  private final WaiterList waiters;
  private final Owner owner;

  /** The store reads this outside the mutex, to drop an ask that is no longer wanted. */
  private volatile State state = State.TRYING;

  private Ask.Kind kind;
  private LatestAsk latestAsk = LatestAsk.SETTLED;
  private int askNumber;
  private long askedAt;
  private Alarm nextAsk = Alarm.NONE;
  private int faultsInARow;
  private LeftInStore leftInStore = LeftInStore.NOTHING;

  /** A release that waits for the outstanding ask to be settled. */
  private @Nullable Release postponedRelease;

  Claim(
      KeyQueue queue,
      KeyMutex mutex,
      NodeParts node,
      WaiterList waiters,
      Owner owner,
      Ask.Kind kind) {
    this.queue = queue;
    this.mutex = mutex;
    this.node = node;
    this.store = node.store();
    this.waiters = waiters;
    this.owner = owner;
    this.kind = kind;
  }

  Owner owner() {
    return owner;
  }

  LeaseSpec spec() {
    return owner.spec();
  }

  /** Returns whether it enters on a place that another claim has won, and so takes none itself. */
  boolean isFollower() {
    return kind == Ask.Kind.FOLLOW;
  }

  boolean isInLine() {
    return state == State.IN_LINE;
  }

  boolean awaitsAnswer() {
    return latestAsk != LatestAsk.SETTLED;
  }

  private boolean wantsKey() {
    State now = state;
    return now == State.TRYING || now == State.IN_LINE;
  }

  // Asking.

  /** Asks the store for the key, unless an ask is outstanding. */
  void ask() {
    if (!wantsKey() || awaitsAnswer()) {
      return;
    }
    nextAsk.cancel();
    latestAsk = LatestAsk.OUTSTANDING;
    askedAt = mutex.now();
    if (kind == Ask.Kind.TRY && waiters.anyHasWaitTimeLeft()) {
      kind = Ask.Kind.WAIT;
    }
    boolean releaseWasDelayed = isAReleaseDelayed();
    Ask ask = new Ask(++askNumber, kind, this::wantsKey);
    mutex.send(
        () -> store.acquire(owner, ask),
        answer -> answered(answer, releaseWasDelayed),
        this::failed);
  }

  /** Ends the pause after a fault. */
  void retryNow() {
    if (faultsInARow > 0) {
      ask();
    }
  }

  /** Brings the next ask forward: the key may just have become free. */
  void askSoon() {
    if (awaitsAnswer()) {
      latestAsk = LatestAsk.OUTDATED;
    } else {
      askAfter(SOON_NANOS);
    }
  }

  private void askAfter(long nanos) {
    nextAsk.cancel();
    nextAsk = mutex.at(mutex.now() + nanos, this::ask);
  }

  private boolean isAReleaseDelayed() {
    return node.pendingReleases().isDelayed(owner.key());
  }

  // What the store says.

  private void answered(Answer answer, boolean releaseWasDelayed) {
    faultsInARow = 0;
    if (answer instanceof Answer.Won || kind == Ask.Kind.WAIT) {
      mayHaveLeft(LeftInStore.ENTRY);
    }
    boolean outdated = latestAsk == LatestAsk.OUTDATED;
    settleAsk();
    if (!wantsKey()) {
      return;
    }
    if (answer instanceof Answer.Won won) {
      state = State.TRYING;
      winOrAskAgain(won.fence(), spec().leaseMillis());
      return;
    }
    state = kind == Ask.Kind.WAIT ? State.IN_LINE : State.TRYING;
    // The holder may be only an owner that this node has given up, so nobody is told "busy" yet.
    if (isAReleaseDelayed()) {
      askAfter(POLL_NANOS);
    } else if (releaseWasDelayed) {
      askAfter(0);
    } else if (answer instanceof Answer.Busy busy) {
      foundBusy(busy.holder(), outdated);
    }
  }

  private void foundBusy(String holder, boolean outdated) {
    if (isInLine()) {
      long usualPause = store.announcesGrants() ? ASK_AGAIN_NANOS : POLL_NANOS;
      askAfter(outdated ? 0 : usualPause);
    }
    queue.claimFoundBusy(this, askedAt, holder);
  }

  private void failed(StoreFault fault) {
    if (fault.kind() == StoreFault.Kind.IN_DOUBT) {
      mayHaveLeft(LeftInStore.UNKNOWN);
    }
    settleAsk();
    if (wantsKey()) {
      askAfter(Backoff.nanosAfter(++faultsInARow));
      queue.claimFailed(this, fault);
    }
  }

  private void settleAsk() {
    latestAsk = LatestAsk.SETTLED;
    if (postponedRelease != null) {
      send(postponedRelease);
    }
  }

  private void mayHaveLeft(LeftInStore more) {
    if (more.compareTo(leftInStore) > 0) {
      leftInStore = more;
    }
  }

  void granted(GrantNotice notice) {
    // A deadline counts from when the ask was sent, which is known only for the latest ask.
    // Ignoring an older grant costs nothing: the later ask finds that the key is ours.
    if (notice.ownerId() != owner.id() || notice.ask() != askNumber) {
      return;
    }
    if (spec().minHoldMillis() > 0) {
      askAgain(); // A grant is too short to cover a minimum hold. An ask sets the full time.
    } else {
      winOrAskAgain(notice.fence(), Math.min(notice.validMillis(), spec().leaseMillis()));
    }
  }

  /**
   * Starts the lease, unless the news is so late that there would be no time to renew it.
   *
   * @param validMillis how long the key is sure to be the owner's, from when the ask was sent
   */
  private void winOrAskAgain(long fence, long validMillis) {
    long deadline = Math.min(Clock.deadline(askedAt, validMillis), store.trustedUntil(owner));
    boolean halfIsGone = mutex.now() - askedAt >= MILLISECONDS.toNanos(validMillis) / 2;
    if (halfIsGone || mutex.now() >= deadline) {
      askAgain();
      return;
    }
    state = State.WON;
    mayHaveLeft(LeftInStore.ENTRY);
    nextAsk.cancel();
    Lease lease = new Lease(queue, mutex, node, this, fence, deadline);
    lease.start(askedAt, validMillis);
    queue.claimWon(this, lease);
  }

  /** Asks now, or else as soon as the outstanding ask is answered. */
  private void askAgain() {
    if (awaitsAnswer()) {
      latestAsk = LatestAsk.OUTDATED;
    } else {
      ask();
    }
  }

  // Ending.

  /** Gives up without having served anyone. */
  void abandon() {
    retire(new Release(node, owner, MinimumHold.NONE, () -> {}));
  }

  /** Ends this owner value for good. */
  void retire(Release release) {
    state = State.RETIRED;
    nextAsk.cancel();
    if (awaitsAnswer() || leftInStore == LeftInStore.UNKNOWN) {
      release.markDelayed();
    }
    if (awaitsAnswer()) {
      postponedRelease = release; // Sent now, it could overtake the ask and leave the key taken.
    } else {
      send(release);
    }
  }

  private void send(Release release) {
    mutex.afterwards(
        switch (leftInStore) {
          case NOTHING -> release::finish;
          case ENTRY -> () -> release.send(/* barLateAsks= */ false);
          case UNKNOWN -> () -> release.send(/* barLateAsks= */ true);
        });
  }
}
