package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.store.Answer;
import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreFault;
import org.jspecify.annotations.Nullable;

/**
 * One owner value, asking the store for a key until it wins or is dropped. It has at most one ask
 * outstanding, and remembers what its asks may have left in the store.
 */
final class Claim {

  /** Keeps the place in line alive, and covers a lost grant and a holder that sends none. */
  private static final long REASK_NANOS = MILLISECONDS.toNanos(250);

  private static final long REASK_WITHOUT_NOTICES_NANOS = MILLISECONDS.toNanos(20);
  private static final long SOON_NANOS = MILLISECONDS.toNanos(1);

  private enum State {
    ASKING,
    WON,
    RETIRED
  }

  final Owner owner;

  /** Whether it enters on a place that another claim has won, and so takes none itself. */
  final boolean follows;

  private final KeyQueue queue;
  private volatile State state = State.ASKING;
  private Alarm nextAsk = Alarm.NONE;
  private int asks;
  private long askedAt;
  private boolean outstanding;
  private boolean joining;
  private boolean mayMeetLeftover;
  private boolean askAgain;
  private int faults;

  private boolean inLine;
  private boolean mayHold;
  private boolean inDoubt;
  private @Nullable Release postponed;

  Claim(KeyQueue queue, Owner owner, boolean follows) {
    this.follows = follows;
    this.queue = queue;
    this.owner = owner;
  }

  /** Returns whether the store has given this claim a place in line. */
  boolean isInLine() {
    return inLine;
  }

  /** Returns whether an ask awaits its answer. */
  boolean isAsking() {
    return outstanding;
  }

  /** Asks the store for the key, unless an ask is outstanding. */
  void acquire() {
    if (state != State.ASKING || outstanding) {
      return;
    }
    nextAsk.cancel();
    outstanding = true;
    askAgain = false;
    askedAt = queue.now();
    joining |= !follows && queue.hasPatientWaiter();
    mayMeetLeftover = queue.engine.hasLeftover(queue.key);
    Ask.Kind kind = follows ? Ask.Kind.FOLLOW : joining ? Ask.Kind.WAIT : Ask.Kind.TRY;
    Ask ask = new Ask(++asks, kind, () -> state == State.ASKING);
    queue.send(() -> queue.engine.store.acquire(owner, ask), this::answered, this::failed);
  }

  /** Ends the pause after a fault. */
  void retryNow() {
    if (faults > 0) {
      acquire();
    }
  }

  /** Brings the next ask forward: the key may just have become free. */
  void askSoon() {
    if (outstanding) {
      askAgain = true;
    } else {
      askAfter(SOON_NANOS);
    }
  }

  void granted(GrantNotice notice) {
    // For an earlier ask the send time is forgotten, but the later ask finds the key ours anyway.
    if (notice.ask() != asks) {
      return;
    }
    // A provisional lease is never longer than a full one, and does not cover a minimum hold.
    long validMillis = Math.min(notice.validMillis(), owner.spec().leaseMillis());
    if (owner.spec().minHoldMillis() > 0 || !win(notice.fence(), validMillis)) {
      askAgain = true;
      acquire();
    }
  }

  private void answered(Answer answer) {
    faults = 0;
    mayHold |= answer.won();
    inLine = joining && !answer.won();
    if (!finishAsk()) {
      return;
    }
    if (answer.won()) {
      if (!win(answer.fence(), owner.spec().leaseMillis())) {
        acquire();
      }
    } else if (mayMeetLeftover || queue.engine.hasLeftover(queue.key)) {
      // The holder may be nobody but an earlier claim of this node.
      askAfter(queue.engine.hasLeftover(queue.key) ? REASK_WITHOUT_NOTICES_NANOS : 0);
    } else {
      if (inLine) {
        boolean announced = queue.engine.store.announcesGrants();
        askAfter(askAgain ? 0 : announced ? REASK_NANOS : REASK_WITHOUT_NOTICES_NANOS);
      }
      queue.foundBusy(this, askedAt, answer.holder());
    }
  }

  private void failed(StoreFault fault) {
    inDoubt |= fault.kind() == StoreFault.Kind.IN_DOUBT;
    if (finishAsk()) {
      askAfter(EngineState.backoff(++faults));
      queue.failed(this, fault);
    }
  }

  /** Returns whether the outcome of the ask still matters to the queue. */
  private boolean finishAsk() {
    outstanding = false;
    if (postponed != null) {
      send(postponed);
    }
    return state == State.ASKING;
  }

  private void askAfter(long nanos) {
    nextAsk.cancel();
    nextAsk = queue.at(queue.now() + nanos, this::acquire);
  }

  /** Starts the lease, unless the news is so late that there would be no time to renew it. */
  private boolean win(long fence, long validMillis) {
    long deadline =
        Math.min(Clock.deadline(askedAt, validMillis), queue.engine.store.trustedUntil(owner));
    if (queue.now() - askedAt >= MILLISECONDS.toNanos(validMillis) / 2 || queue.now() >= deadline) {
      return false;
    }
    state = State.WON;
    mayHold = true;
    nextAsk.cancel();
    queue.won(this, new Lease(queue, this, fence, askedAt, validMillis, deadline));
    return true;
  }

  /** Gives up without having served anyone. */
  void abandon() {
    retire(new Release(queue.engine, owner, queue.now(), 0, () -> {}));
  }

  /** Ends this owner value for good. */
  void retire(Release release) {
    state = State.RETIRED;
    nextAsk.cancel();
    if (outstanding || inDoubt) {
      release.markAsLeftover();
    }
    if (outstanding) { // Sent now, the release could overtake the ask and leave the key taken.
      postponed = release;
    } else {
      send(release);
    }
  }

  private void send(Release release) {
    boolean barLateAsks = inDoubt;
    boolean leftNothing = !mayHold && !inLine && !inDoubt;
    queue.afterwards(leftNothing ? release::finish : () -> release.send(barLateAsks));
  }
}
