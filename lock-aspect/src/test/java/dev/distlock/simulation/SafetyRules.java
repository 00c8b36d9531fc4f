package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What must hold at every instant, in any weather. */
final class SafetyRules {

  /** A token is the store's fence times this, plus the holder's position in its turn. */
  static final int TURN_HOLDERS = 64;

  private record Served(Call call, Hold hold, ModelKey.Id owner, long keptUntil) {}

  private final World world;
  private final Verdict verdict;
  private final Map<String, List<Served>> history = new HashMap<>();
  private final List<Served> open = new ArrayList<>();

  SafetyRules(World world, Verdict verdict) {
    this.world = world;
    this.verdict = verdict;
  }

  void served(Call call) {
    List<String> keys = call.holds.stream().map(Hold::key).toList();
    verdict.require(keys.equals(call.keys), "a call gets all its keys or none", call, keys);
    for (Hold hold : call.holds) {
      ModelKey.Fenced fenced = world.key(hold.key()).fenced(hold.fencingToken() / TURN_HOLDERS);
      // The rest of a minimum hold is measured on the holder's clock, which may run fast.
      long keptUntil = fenced.atMillis() + call.terms.minHoldMillis() * 99 / 100;
      Served served = new Served(call, hold, fenced.id(), keptUntil);
      List<Served> earlier = history.computeIfAbsent(hold.key(), key -> new ArrayList<>());
      verdict.require(hold.isHeld(), "a lock is held when it is handed out", call);
      checkBelief(served);
      checkAgainst(earlier, served);
      earlier.add(served);
      open.add(served);
    }
  }

  private void checkAgainst(List<Served> earlier, Served next) {
    LeaseSpec terms = next.call.terms;
    int holders = 1;
    int permits = terms.permits();
    for (Served other : earlier) {
      boolean together = terms.shared() && other.call.terms.shared();
      verdict.require(
          together || other.hold.fencingToken() < next.hold.fencingToken(),
          "tokens rise",
          other.call,
          next.call);
      boolean holding = other.call.isOpen() && other.hold.isHeld();
      if (holding || (other.call.terms.minHoldMillis() > 0 && nowMillis() < other.keptUntil)) {
        String rule = holding ? "a writer is alone" : "a key stays taken for its minimum hold";
        verdict.require(together, rule, other.call, next.call);
        holders++;
        permits = Math.min(permits, other.call.terms.permits());
      }
    }
    verdict.require(holders <= permits, "holders never outnumber permits", next.call, holders);
  }

  /** Leaves paused nodes alone: asking them would run their code. */
  void audit() {
    open.removeIf(served -> !served.call.isOpen());
    for (Served served : List.copyOf(open)) {
      if (served.call.node.clock().isRunning()) {
        checkBelief(served);
      }
    }
  }

  /** Checks as the holder itself would, which may be before a paused node's timer has caught up. */
  void finishing(Call call) {
    open.stream().filter(served -> served.call.equals(call)).toList().forEach(this::checkBelief);
  }

  private void checkBelief(Served served) {
    verdict.require(
        world.key(served.hold.key()).isHeldBy(served.owner) || !served.hold.isHeld(),
        "a holder's belief ends before the store's",
        served.call);
  }

  private long nowMillis() {
    return world.time.now() / MS;
  }
}
