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
    /** It has no place in the store's line. */
    TRYING,
    IN_LINE,
    WON,
    RETIRED
  }

  /** Its latest ask, which a grant or a retirement may overtake. */
  private enum Flight {
    NONE,
    OUTSTANDING,
    /** Outstanding, and the key may have become free since it was sent. */
    OUTDATED
  }

  /** What its asks may have left in the store. This only ever grows. */
  private enum Trace {
    NOTHING,
    /** The key, or a place in line. */
    ENTRY,
    /** An ask got no answer, and may yet arrive. */
    UNKNOWN
  }

  final Owner owner;

  private final KeyQueue queue;
  private volatile State state = State.TRYING;
  private Flight flight = Flight.NONE;
  private Trace trace = Trace.NOTHING;
  private Ask.Kind kind;
  private Alarm nextAsk = Alarm.NONE;
  private int asks;
  private long askedAt;
  private int faults;
  private @Nullable Release postponed;

  Claim(KeyQueue queue, Owner owner, boolean follows) {
    this.queue = queue;
    this.owner = owner;
    kind = follows ? Ask.Kind.FOLLOW : Ask.Kind.TRY;
  }

  /** Returns whether it enters on a place that another claim has won, and so takes none itself. */
  boolean follows() {
    return kind == Ask.Kind.FOLLOW;
  }

  boolean isInLine() {
    return state == State.IN_LINE;
  }

  /** Returns whether an ask awaits its answer. */
  boolean isAsking() {
    return flight != Flight.NONE;
  }

  private boolean wantsKey() {
    return state == State.TRYING || state == State.IN_LINE;
  }

  /** Asks the store for the key, unless an ask is outstanding. */
  void acquire() {
    if (!wantsKey() || isAsking()) {
      return;
    }
    nextAsk.cancel();
    flight = Flight.OUTSTANDING;
    askedAt = queue.now();
    if (kind == Ask.Kind.TRY && queue.waiters.hasPatientWaiter()) {
      kind = Ask.Kind.WAIT;
    }
    boolean hadLeftover = queue.engine.hasLeftover(queue.key);
    Ask ask = new Ask(++asks, kind, this::wantsKey);
    queue.send(
        store -> store.acquire(owner, ask), answer -> answered(answer, hadLeftover), this::failed);
  }

  /** Ends the pause after a fault. */
  void retryNow() {
    if (faults > 0) {
      acquire();
    }
  }

  /** Brings the next ask forward: the key may just have become free. */
  void askSoon() {
    if (isAsking()) {
      flight = Flight.OUTDATED;
    } else {
      askAfter(SOON_NANOS);
    }
  }

  void granted(GrantNotice notice) {
    // For an earlier ask the send time is forgotten, but the later ask finds the key ours anyway.
    if (notice.ownerId() != owner.id() || notice.ask() != asks) {
      return;
    }
    // A provisional lease is never longer than a full one, and does not cover a minimum hold.
    long validMillis = Math.min(notice.validMillis(), owner.spec().leaseMillis());
    if (owner.spec().minHoldMillis() > 0 || !win(notice.fence(), validMillis)) {
      flight = isAsking() ? Flight.OUTDATED : Flight.NONE;
      acquire();
    }
  }

  private void answered(Answer answer, boolean hadLeftover) {
    faults = 0;
    if (answer.won() || kind == Ask.Kind.WAIT) {
      leave(Trace.ENTRY);
    }
    boolean outdated = flight == Flight.OUTDATED;
    if (!finishAsk()) {
      return;
    }
    state = kind == Ask.Kind.WAIT && !answer.won() ? State.IN_LINE : State.TRYING;
    if (answer.won()) {
      if (!win(answer.fence(), owner.spec().leaseMillis())) {
        acquire();
      }
    } else if (hadLeftover || queue.engine.hasLeftover(queue.key)) {
      // The holder may be nobody but an earlier claim of this node.
      askAfter(queue.engine.hasLeftover(queue.key) ? REASK_WITHOUT_NOTICES_NANOS : 0);
    } else {
      if (isInLine()) {
        boolean announced = queue.engine.store.announcesGrants();
        askAfter(outdated ? 0 : announced ? REASK_NANOS : REASK_WITHOUT_NOTICES_NANOS);
      }
      queue.foundBusy(this, askedAt, answer.holder());
    }
  }

  private void failed(StoreFault fault) {
    if (fault.kind() == StoreFault.Kind.IN_DOUBT) {
      leave(Trace.UNKNOWN);
    }
    if (finishAsk()) {
      askAfter(EngineState.backoff(++faults));
      queue.failed(this, fault);
    }
  }

  private void leave(Trace more) {
    trace = more.compareTo(trace) > 0 ? more : trace;
  }

  /** Returns whether the outcome of the ask still matters to the queue. */
  private boolean finishAsk() {
    flight = Flight.NONE;
    if (postponed != null) {
      send(postponed);
    }
    return wantsKey();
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
    leave(Trace.ENTRY);
    nextAsk.cancel();
    queue.won(this, new Lease(queue, this, fence, askedAt, validMillis, deadline));
    return true;
  }

  /** Gives up without having served anyone. */
  void abandon() {
    retire(new Release(queue.engine, owner, 0, () -> {}));
  }

  /** Ends this owner value for good. */
  void retire(Release release) {
    state = State.RETIRED;
    nextAsk.cancel();
    if (isAsking() || trace == Trace.UNKNOWN) {
      release.markAsLeftover();
    }
    if (isAsking()) { // Sent now, the release could overtake the ask and leave the key taken.
      postponed = release;
    } else {
      send(release);
    }
  }

  private void send(Release release) {
    boolean barLateAsks = trace == Trace.UNKNOWN;
    queue.afterwards(trace == Trace.NOTHING ? release::finish : () -> release.send(barLateAsks));
  }
}
