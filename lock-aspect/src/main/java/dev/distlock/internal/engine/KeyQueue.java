package dev.distlock.internal.engine;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Grant;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.Terms;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everything this node does about one key.
 *
 * <pre>
 * Waiter   a caller, in arrival order
 * Claim    an owner value that asks the store for the key, and keeps a place in the store's line
 * Lease    a claim that won: its deadline and its renewal
 * Hold     one caller's use of a lease
 * Release  the end of an owner value, retried until the store answers
 * </pre>
 *
 * <p>Claims belong to the queue and not to a waiter. There are as many as could enter together: one
 * for an exclusive waiter at the front, several for a run of shared ones. A claim that wins serves
 * whoever is first by then, so a waiter that leaves does not cost the node its place.
 *
 * <p>An exclusive lease passes from one holder to the next without the store, for one turn. Then it
 * is released, and a new claim joins the back of the store's line. That is what makes a contended
 * key both fast and fair.
 *
 * <p>A waiter whose wait time is over (a fail-fast one, from the start) is <em>overdue</em>. It is
 * refused as busy only on evidence of a holder. With none it stays for the store's answer, and is
 * refused as unavailable if that does not come in time.
 *
 * <p>All these objects are guarded by this {@link Monitor}. An event records one fact; {@link
 * #settle} then draws the consequences.
 */
final class KeyQueue extends Monitor {

  /** Bounds what one node's waiting readers cost the store. The rest follow as these enter. */
  private static final int MAX_CLAIMS = 256;

  /** How long the sight of a holder counts as evidence: three re-asks. */
  static final long EVIDENCE_NANOS = MILLISECONDS.toNanos(750);

  private static final System.Logger LOG = System.getLogger(LockEngine.class.getName());

  /** News, heard at one instant, that the key had a holder at or after an earlier one. */
  private record Sighting(long since, long heardAt) {}

  final String key;

  private final Deque<Waiter> waiters = new ArrayDeque<>(1);
  private final Deque<Waiter> overdue = new ArrayDeque<>(1);
  private final List<Claim> claims = new ArrayList<>(0);
  private final List<Lease> readers = new ArrayList<>(0);
  private @Nullable Lease writer;
  private @Nullable Sighting sighting;
  private @Nullable StoreFault lastFault;
  private boolean forgotten;

  KeyQueue(Node node, String key) {
    super(node);
    this.key = key;
  }

  // Ways in, from any thread.

  /** Returns false if this queue is out of use and the waiter must go to its successor. */
  boolean add(Waiter waiter) {
    run(
        () -> {
          if (!forgotten) {
            waiter.queue = this;
            arrived(waiter);
          }
        });
    return waiter.queue != null;
  }

  void withdraw(Waiter waiter) {
    run(() -> remove(waiter));
  }

  void deliver(Grant grant) {
    run(
        () ->
            claims.stream()
                .filter(claim -> claim.owner.id() == grant.ownerId())
                .findFirst()
                .ifPresent(claim -> claim.granted(grant)));
  }

  void windDown() {
    run(
        () -> {
          waiters.forEach(this::awaitAnswer);
          if (node.phase() == Node.Phase.CLOSED) {
            refuseAll(waiter -> true, Refusal.shuttingDown(key));
            leases().forEach(lease -> lease.lose(Loss.SHUTDOWN));
          }
        });
  }

  synchronized Optional<KeyActivity> activity() {
    List<Lease> leases = leases();
    long held = leases.isEmpty() ? 0 : node.clock.now() - leases.get(0).startedAt;
    return forgotten
        ? Optional.empty()
        : Optional.of(
            new KeyActivity(
                key,
                !readers.isEmpty(),
                leases.size(),
                waiters.size(),
                NANOSECONDS.toMillis(held)));
  }

  // What happens to waiters.

  private void arrived(Waiter waiter) {
    boolean patient = waiter.isPatient() && node.phase() == Node.Phase.RUNNING;
    if (node.phase() == Node.Phase.CLOSED) {
      afterwards(() -> waiter.completeExceptionally(Refusal.shuttingDown(key)));
    } else if (!patient && isBlocked(waiter)) {
      Refusal refusal = busyFor(waiter);
      afterwards(() -> waiter.completeExceptionally(refusal));
    } else {
      waiters.add(waiter);
      if (patient) {
        waiter.alarm = at(waiter.waitUntil, () -> timeIsUp(waiter));
      } else {
        awaitAnswer(waiter);
      }
    }
  }

  private void timeIsUp(Waiter waiter) {
    if (waiter.removed) {
      return;
    }
    if (isBlocked(waiter) || sawHolderSince(waiter.arrivedAt)) {
      refuse(waiter, busyFor(waiter));
    } else if (now() >= waiter.giveUpAt) {
      refuse(waiter, Refusal.unavailable(key, lastFault));
    } else {
      awaitAnswer(waiter);
    }
  }

  /** Makes the waiter overdue: it stays only to hear from the store. */
  private void awaitAnswer(Waiter waiter) {
    if (!waiter.overdue) {
      waiter.overdue = true;
      overdue.add(waiter);
    }
    if (node.phase() != Node.Phase.RUNNING) {
      waiter.giveUpAt = Math.min(waiter.giveUpAt, now() + node.timeout);
    }
    waiter.alarm.cancel();
    waiter.alarm = at(waiter.giveUpAt, () -> timeIsUp(waiter));
  }

  // What claims report.

  /** Returns whether a claim that finds the key busy should keep a place in line. */
  boolean hasPatientWaiter() {
    return waiters.size() > overdue.size();
  }

  void won(Claim claim, Lease lease) {
    claims.remove(claim);
    lastFault = null;
    if (claim.owner.terms().shared()) {
      readers.add(lease);
    } else {
      writer = lease;
    }
    serveFirst(lease);
  }

  void foundBusy(Claim claim, long askedAt) {
    sighting = new Sighting(askedAt, now());
    lastFault = null;
    // Earlier claims may have won, and only be waiting for replicas. Their waiters stay.
    long undecided =
        claims.stream().takeWhile(c -> !c.equals(claim)).filter(Claim::isAsking).count();
    // A caller that came after the ask may know that the holder has left since.
    overdue.stream()
        .filter(waiter -> waiter.arrivedAt <= askedAt && waiter.terms.equals(claim.owner.terms()))
        .skip(undecided)
        .toList()
        .forEach(waiter -> refuse(waiter, busyFor(waiter)));
    if (!claim.isInLine()) {
      drop(claim);
    }
  }

  void failed(Claim claim, StoreFault fault) {
    sighting = null;
    lastFault = fault;
    if (fault.kind() == StoreFault.Kind.PERMANENT) {
      refuseAll(
          waiter -> waiter.terms.equals(claim.owner.terms()), Refusal.unavailable(key, fault));
    }
  }

  // What leases report.

  /** Passes an exclusive lease to the next waiter, if that waiter wants the same terms. */
  boolean handOff(Lease lease, Terms terms) {
    boolean wanted = !waiters.isEmpty() && waiters.getFirst().terms.equals(terms);
    if (wanted) {
      serveFirst(lease);
    }
    return wanted;
  }

  void ended(Lease lease, boolean lost) {
    if (lost) {
      sighting = null;
    } else if (!waiters.isEmpty() && excludedLocally(waiters.getFirst())) {
      sighting = new Sighting(now(), now());
    }
    if (lease.equals(writer)) {
      writer = null;
    } else {
      readers.remove(lease);
    }
    if (!claims.isEmpty() && !node.store.announcesGrants()) {
      claims.get(0).askSoon();
    }
  }

  // Consequences.

  @Override
  void settle() {
    // From the front only, or a burst of readers would cost a scan of them all at each event.
    while (!overdue.isEmpty() && isBlocked(overdue.getFirst())) {
      refuse(overdue.getFirst(), busyFor(overdue.getFirst()));
    }
    matchClaimsToWaiters();
    if (!forgotten && waiters.isEmpty() && writer == null && readers.isEmpty()) {
      forgotten = true;
      node.forget(this);
    }
  }

  /** Keeps one claim, on their terms, for each of the waiters at the front that enter together. */
  private void matchClaimsToWaiters() {
    int wanted = countFront();
    while (claims.size() > wanted
        || (!claims.isEmpty() && !claims.get(0).owner.terms().equals(waiters.getFirst().terms))) {
      drop(claims.get(claims.size() - 1));
    }
    while (claims.size() < wanted) {
      Claim claim = new Claim(this, node.newOwner(key, waiters.getFirst().terms));
      claims.add(claim);
      claim.ask();
    }
  }

  private int countFront() {
    if (waiters.isEmpty() || writer != null) {
      return 0;
    }
    Terms terms = waiters.getFirst().terms;
    int most = Math.min(terms.permits(), MAX_CLAIMS);
    if (most == 1) {
      return 1;
    }
    int count = 0;
    for (Waiter waiter : waiters) {
      if (count == most || !waiter.terms.equals(terms)) {
        break;
      }
      count++;
    }
    return count;
  }

  private boolean isBlocked(Waiter waiter) {
    return excludedLocally(waiter) || standsInLine();
  }

  private boolean excludedLocally(Waiter waiter) {
    return writer != null || readers.size() >= waiter.terms.permits();
  }

  private boolean standsInLine() {
    return !claims.isEmpty() && claims.get(0).isInLine() && sawHolderSince(0);
  }

  private boolean sawHolderSince(long instant) {
    return sighting != null
        && sighting.since() >= instant
        && sighting.heardAt() > now() - EVIDENCE_NANOS;
  }

  /** Busy, unless the waiter had time left and only the shutdown made it overdue. */
  private Refusal busyFor(Waiter waiter) {
    return now() < waiter.waitUntil ? Refusal.shuttingDown(key) : Refusal.busy(key);
  }

  private void serveFirst(Lease lease) {
    Waiter waiter = waiters.getFirst();
    remove(waiter);
    Hold hold = lease.nextHold();
    afterwards(() -> waiter.serve(hold));
  }

  private void refuseAll(Predicate<Waiter> which, Refusal refusal) {
    waiters.stream().filter(which).toList().forEach(waiter -> refuse(waiter, refusal));
  }

  private void refuse(Waiter waiter, Refusal refusal) {
    remove(waiter);
    afterwards(() -> waiter.completeExceptionally(refusal));
  }

  private void remove(Waiter waiter) {
    waiter.removed = true;
    waiter.alarm.cancel();
    waiters.remove(waiter);
    overdue.remove(waiter);
  }

  private void drop(Claim claim) {
    claims.remove(claim);
    claim.abandon();
  }

  void warn(String what) {
    afterwards(() -> LOG.log(WARNING, "Lock " + Text.quote(key) + " " + what));
  }

  private List<Lease> leases() {
    List<Lease> leases = new ArrayList<>(readers);
    if (writer != null) {
      leases.add(writer);
    }
    return leases;
  }
}
