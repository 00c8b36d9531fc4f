package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreFault;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for one key, who on this node is next.
 *
 * <pre>
 * Waiter   a caller, in arrival order
 * Claim    an owner value that asks the store for the key, and keeps a place in the store's line
 * Lease    a claim that won: its deadline and its renewal
 * Hold     one caller's use of a lease
 * Release  the end of an owner value, retried until the store answers
 * </pre>
 *
 * <p>An exclusive lease passes from one holder to the next without the store, for one turn. Then it
 * is released, and a new claim joins the back of the store's line. That is what makes a contended
 * key both fast and fair.
 *
 * <p>A waiter whose time is over is refused as busy only on {@link HolderEvidence}. With none it
 * stays for the store's answer, and is refused as unavailable if that does not come in time.
 *
 * <p>All these objects are guarded by this {@link KeyMutex}. Each event that changes who is next
 * ends in {@link #acquireForNext}, the one place where a new claim goes to the store.
 */
final class KeyQueue extends KeyMutex {
  private static final Log LOG = LogFactory.getLog(LockEngine.class);

  /** Over all keys. Whatever else queues up on a node belongs to a waiter or a holder. */
  private static final int MAX_WAITERS = 200_000;

  final String key;
  final WaiterLine waiters = new WaiterLine(this);
  final ClaimList claims = new ClaimList(this);

  /** Oldest first. No claim asks while there is an exclusive lease, so that one is the last. */
  private final List<Lease> leases = new ArrayList<>(1);

  private HolderEvidence evidence = HolderEvidence.NONE;
  private @Nullable StoreFault lastFault;
  private boolean forgotten;

  KeyQueue(EngineState engine, String key) {
    super(engine);
    this.key = key;
  }

  void admit(Waiter waiter) {
    if (forgotten) { // It fell out of use just now, and the next look-up makes a new one.
      afterwards(() -> engine.enqueue(key, waiter));
      return;
    }
    waiter.queue = this;
    boolean patient = waiter.isPatient() && engine.mayWait(waiter);
    if (waiter.answer().isDone()) {
      waiters.remove(waiter);
    } else if (engine.closed) {
      waiters.refuse(waiter, Refusal.shuttingDown(key));
    } else if (!patient && isBlocked(waiter)) {
      waiters.refuseAsBusy(waiter);
    } else if (engine.waiters.get() >= MAX_WAITERS) {
      waiters.refuse(waiter, Refusal.overloaded(key, MAX_WAITERS));
    } else {
      waiters.add(waiter, patient);
      if (!patient) {
        claims.retryNow(); // It must not sit out the pause after another caller's fault.
      }
    }
    acquireForNext();
  }

  /** Asks the store on behalf of the waiters at the front, unless this node's writer is in. */
  private void acquireForNext() {
    waiters.refuseOverdueWhile(this::isBlocked);
    if (hasWriter()) {
      claims.keepAtMost(0);
    } else {
      claims.acquireFor(waiters);
    }
    if (!forgotten && waiters.isEmpty() && leases.isEmpty()) {
      forgotten = true;
      engine.queues.remove(key, this);
    }
  }

  // What claims report.

  void won(Claim claim, Lease lease) {
    lastFault = null;
    leases.add(lease);
    Runnable serve = waiters.serveFirst(lease);
    claims.won(claim, waiters);
    // If this holder released before its followers asked, they would find no shared key to join.
    acquireForNext();
    afterwards(serve);
  }

  void foundBusy(Claim claim, long askedAt, String holder) {
    evidence = new HolderEvidence(new Occupant.Described(holder), askedAt, now());
    lastFault = null;
    // A caller that came after the ask may know that the holder has left since.
    waiters.refuseOverdue(
        waiter -> waiter.arrivedAt <= askedAt && waiter.spec.equals(claim.owner.spec()),
        claims.countUndecidedBefore(claim));
    claims.foundBusy(claim);
    acquireForNext();
  }

  void failed(Claim claim, StoreFault fault) {
    evidence = HolderEvidence.NONE;
    lastFault = fault;
    Refusal refusal = Refusal.storeFault(key, fault);
    if (fault.kind() == StoreFault.Kind.PERMANENT) {
      waiters.refuseAll(waiter -> waiter.spec.equals(claim.owner.spec()), refusal);
    } else if (refusal.isOutage()) {
      waiters.refuseAll(waiter -> waiter.overdue, refusal);
    }
    acquireForNext();
  }

  // What the store announces.

  void revoke(Owner owner) {
    lose(lease -> lease.owner.id() == owner.id(), Loss.TAKEN_AWAY);
  }

  private void lose(Predicate<Lease> which, Loss reason) {
    leases.stream().filter(which).toList().forEach(lease -> lease.lose(reason));
  }

  // What leases report.

  /** Passes an exclusive lease to the next waiter, if that waiter wants the same kind. */
  boolean handOff(Lease lease, LeaseSpec spec) {
    boolean wanted = !waiters.isEmpty() && waiters.first().spec.equals(spec);
    if (wanted) {
      afterwards(waiters.serveFirst(lease));
    }
    return wanted;
  }

  void ended(Lease lease, boolean lost) {
    if (lost) {
      evidence = HolderEvidence.NONE;
    } else if (!waiters.isEmpty() && excludedLocally(waiters.first())) {
      evidence = new HolderEvidence(Occupant.THIS_PROCESS, now(), now());
    }
    leases.remove(lease);
    if (!engine.store.announcesGrants()) {
      claims.askSoon();
    }
    acquireForNext();
  }

  // Waits that end without the key.

  void timeIsUp(Waiter waiter) {
    if (!waiter.waiting) {
      return;
    }
    if (isBlocked(waiter) || evidence.showsHolderSince(waiter.arrivedAt, now())) {
      waiters.refuseAsBusy(waiter);
    } else if (now() >= waiter.giveUpAt) {
      waiters.refuse(
          waiter, lastFault == null ? Refusal.noAnswer(key) : Refusal.storeFault(key, lastFault));
    } else {
      waiters.makeOverdue(waiter);
    }
    acquireForNext();
  }

  void withdraw(Waiter waiter) {
    waiters.remove(waiter);
    acquireForNext();
  }

  void windDown() {
    waiters.endLongWaits();
    if (engine.closed) {
      waiters.refuseAll(waiter -> true, Refusal.shuttingDown(key));
      lose(lease -> true, Loss.SHUTDOWN);
    }
    acquireForNext();
  }

  private boolean isBlocked(Waiter waiter) {
    return excludedLocally(waiter) || (claims.isInLine() && evidence.showsHolderSince(0, now()));
  }

  private boolean excludedLocally(Waiter waiter) {
    return hasWriter() || leases.size() >= waiter.spec.permits();
  }

  private boolean hasWriter() {
    return !leases.isEmpty() && !leases.get(leases.size() - 1).owner.spec().shared();
  }

  // For callers that are refused, and for operators.

  /** Returns who is in the way: as a local holder describes itself, or in the store's words. */
  Occupant holder() {
    return leases.isEmpty() ? evidence.holder() : leases.get(0).holderDescription();
  }

  synchronized Optional<KeyActivity> activity() {
    boolean held = !leases.isEmpty();
    long millis = held ? NANOSECONDS.toMillis(engine.clock.now() - leases.get(0).startedAt) : 0;
    String by = held ? holder().describe() : "";
    var now = new KeyActivity(key, held && !hasWriter(), leases.size(), waiters.size(), millis, by);
    return forgotten ? Optional.empty() : Optional.of(now);
  }

  void warn(String what) {
    afterwards(() -> LOG.warn("Lock " + Text.quote(key) + " " + what));
  }
}
