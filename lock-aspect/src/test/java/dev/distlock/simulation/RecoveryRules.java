package dev.distlock.simulation;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Judges holders by what they believe. It knows nothing of servers, rolls or epochs. */
final class RecoveryRules {
  private record Served(Object node, NodeClock clock, Hold hold, LeaseSpec spec, long at) {
    boolean believes() {
      return !clock.isDead() && hold.isHeld();
    }

    @Override
    public String toString() {
      return "%s has %s, token %d, since %d ms, as %s"
          .formatted(node, hold.key(), hold.fencingToken(), at / Timeline.MS, spec);
    }
  }

  private final Timeline time;
  private final Verdict verdict;
  private final boolean holdersSurvive;
  private final List<Served> history = new ArrayList<>();
  private final Set<Object> gone = new HashSet<>();

  RecoveryRules(Timeline time, Verdict verdict, boolean holdersSurvive) {
    this.time = time;
    this.verdict = verdict;
    this.holdersSurvive = holdersSurvive;
  }

  /** Returns what ends the hold. */
  Runnable served(Object node, NodeClock clock, Hold hold, LeaseSpec spec) {
    Served next = new Served(node, clock, hold, spec, time.now());
    time.trace(next);
    if (!gone.contains(node) && next.believes()) {
      check(next);
      history.add(next);
    }
    return () ->
        hold.release()
            .thenRun(
                () ->
                    verdict.require(
                        !holdersSurvive || hold.loss() == null || gone.contains(node),
                        "holders survive",
                        next,
                        hold.loss()));
  }

  private void check(Served next) {
    int holders = 1;
    int permits = next.spec.permits();
    for (Served other : on(next.hold.key())) {
      boolean together = next.spec.shared() && other.spec.shared();
      verdict.require(
          together || other.hold.fencingToken() < next.hold.fencingToken(),
          "tokens rise",
          other,
          next);
      boolean resting =
          holdersSurvive
              && time.now() - other.at < other.spec.minHoldMillis() * Timeline.MS * 9 / 10;
      if (resting || (!gone.contains(other.node) && other.believes())) {
        verdict.require(
            together, resting ? "a minimum hold survives" : "a writer is alone", other, next);
        holders++;
        permits = Math.min(permits, other.spec.permits());
      }
    }
    verdict.require(holders <= permits, "holders never outnumber permits", next);
  }

  /** A node that ignores the roll can enter once Redis has forgotten. The holders must be told. */
  void takenByOldNode(String key, boolean afterForgetting) {
    for (Served holder : on(key)) {
      if (holder.believes()) {
        verdict.require(afterForgetting, "an old node is kept out", holder);
        time.after(
            3_000 * Timeline.MS,
            () -> verdict.require(!holder.believes(), "restoring a hold hides no loss", holder));
      }
    }
  }

  /** The node has shut down, which ends all its beliefs. */
  void forget(Object node) {
    gone.add(node);
  }

  long served() {
    return history.size();
  }

  private List<Served> on(String key) {
    return history.stream().filter(served -> served.hold.key().equals(key)).toList();
  }
}
