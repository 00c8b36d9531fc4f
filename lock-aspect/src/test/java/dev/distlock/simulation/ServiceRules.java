package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;
import static dev.distlock.simulation.World.TIMEOUT;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.simulation.World.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What callers are owed beyond safety: a true answer, in time and in turn. */
final class ServiceRules {

  /** Covers rounding between clocks, and the spread of what runs after a pause. */
  private static final long SLACK = 1_000;

  /** Time enough for a node's release and its next ask to reach the store. */
  private static final long JOINING = 4 * Network.USUAL_MILLIS * MS;

  private final World world;
  private final Verdict verdict;
  private final List<Call> calls;
  private final boolean calm;
  private final Map<Node, Long> drainedAt = new HashMap<>();

  ServiceRules(World world, Verdict verdict, List<Call> calls) {
    this.world = world;
    this.verdict = verdict;
    this.calls = calls;
    calm = world.weather.equals(Weather.CALM);
  }

  void draining(Node node) {
    drainedAt.putIfAbsent(node, world.time.now());
  }

  void audit() {
    if (calm) {
      calls.forEach(this::noteOthers);
    }
  }

  private void noteOthers(Call call) {
    if (call.state == Call.State.WAITING && !call.metOthers) {
      call.metOthers = call.keys.stream().anyMatch(key -> world.key(key).isTakenOrAwaited());
    }
  }

  void served(Call call) {
    checkInTime(call);
    if (call.keys.size() == 1) {
      checkTurn(call, call.holds.get(0));
    }
  }

  private void checkTurn(Call call, Hold hold) {
    verdict.require(!call.passedOver, "a node serves in arrival order", call);
    boolean newTurn = !call.terms.shared() && hold.fencingToken() % SafetyRules.TURN_HOLDERS == 0;
    for (Call other : calls) {
      if (!other.waitsOnlyFor(hold.key())) {
        continue;
      }
      if (other.node.equals(call.node)) {
        // Not wrong yet: its refusal may have been decided, and be about to reach it.
        other.passedOver |= other.number < call.number;
      } else if (calm && newTurn && standsInLine(other)) {
        verdict.require(other.overtakenBy.add(call.node), "nodes take turns", call, other);
      }
    }
  }

  private boolean standsInLine(Call call) {
    long settled = world.time.now() - JOINING;
    return call.arrivedAt < settled
        && calls.subList(0, call.number).stream()
            .filter(earlier -> earlier.node.equals(call.node))
            .filter(earlier -> earlier.keys.containsAll(call.keys))
            .allMatch(earlier -> !earlier.isOpen() && earlier.overAt < settled);
  }

  void refused(Call call, Throwable failure) {
    checkInTime(call);
    if (!(failure instanceof Refusal refusal)) {
      verdict.require(false, "a call fails only with a refusal", call, failure);
    } else if (refusal.isBusy()) {
      noteOthers(call);
      long waited = world.time.now() - call.arrivedAt + SLACK;
      boolean waitIsOver = waited >= call.node.clock().trueNanos(call.waitNanos);
      verdict.require(waitIsOver, "a call is not busy until its wait is over", call);
      verdict.require(!calm || call.metOthers, "busy needs a holder or a line", call);
      verdict.require(call.waitNanos < Call.PATIENT, "no waiter starves or deadlocks", call);
    } else if (!drainedAt.containsKey(call.node)) {
      verdict.require(!calm, "without a fault, nothing is unavailable", call, refusal);
      // Only a call for several keys can lose one while it waits.
      boolean excused = call.keys.size() > 1 && refusal.getMessage().contains("lost");
      verdict.require(call.waitNanos < Call.PATIENT || excused, "faults pass", call, refusal);
    }
  }

  private void checkInTime(Call call) {
    long bound = Math.max(call.waitNanos, TIMEOUT);
    verdict.require(isWithin(call.node, call.arrivedAt, bound), "acquiring ends in time", call);
    Long drained = drainedAt.get(call.node);
    if (drained != null && call.keys.size() == 1) {
      long since = Math.max(drained, call.arrivedAt);
      verdict.require(isWithin(call.node, since, TIMEOUT), "shutdown turns waiters away", call);
    }
  }

  void released(Call call, Hold hold, boolean wasHeld) {
    verdict.require(isWithin(call.node, call.overAt, TIMEOUT), "releasing ends in time", call);
    verdict.require(wasHeld == (hold.loss() == null), "a loss is reported, and only a loss", call);
    boolean excused = !calm || call.node.network().isClosed();
    verdict.require(wasHeld || excused, "without a fault, no lock is lost", call);
  }

  /** A deadline that falls in a pause is met when the pause ends. */
  private boolean isWithin(Node node, long since, long bound) {
    NodeClock clock = node.clock();
    return world.time.now() <= Math.max(since + clock.trueNanos(bound), clock.resumesAt()) + SLACK;
  }
}
