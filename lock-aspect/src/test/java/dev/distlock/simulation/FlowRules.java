package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.LeaseSpec;
import java.util.List;

/** Keeps asking one node for keys that nobody else wants, and checks that pauses end in time. */
final class FlowRules {
  /** In a cluster, each primary has one of these at least. */
  private static final List<String> PROBES = List.of("p0", "p1", "p2", "p3");

  private static final LeaseSpec SPEC = new LeaseSpec(false, 1, 2_000, 0);

  private final Timeline time;
  private final Verdict verdict;
  private final LockEngine engine;

  FlowRules(Timeline time, Verdict verdict, LockEngine engine) {
    this.time = time;
    this.verdict = verdict;
    this.engine = engine;
  }

  /** Requires that calls made in a moment get their locks within the limit. */
  void requireFlowWithin(long limitNanos, String rule) {
    for (String key : PROBES) {
      time.after(
          20 * MS,
          () ->
              engine
                  .request(List.of(key), SPEC, limitNanos)
                  .answer()
                  .whenComplete(
                      (holds, refusal) -> {
                        verdict.require(refusal == null, rule, refusal);
                        if (holds != null) {
                          holds.forEach(Hold::release);
                        }
                      }));
    }
  }
}
