package dev.distlock.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs real engines against a model of Redis, through seeded schedules of calls and faults. {@link
 * SafetyRules}, {@link ServiceRules} and the end of {@link Schedule} say what is checked.
 *
 * <p>{@code -Dsimulation.schedules=N} runs more. {@code -Dsimulation.seed=N} replays one, and
 * prints each step.
 */
class SimulationTest {

  private static final String REPLAY =
      "mvn test -pl lock-aspect -am -Dtest=SimulationTest -Dsurefire.failIfNoSpecifiedTests=false"
          + " -Dsimulation.seed=";

  @RegisterExtension final EngineLog silence = new EngineLog(warning -> {});

  @Test
  void everyScheduleKeepsEveryRule() {
    Long replayed = Long.getLong("simulation.seed");
    if (replayed != null) {
      new Schedule(replayed).traced().run();
      return;
    }
    long schedules = Long.getLong("simulation.schedules", 5_000);
    long served = 0;
    for (long seed = 1; seed <= schedules; seed++) {
      try {
        served += new Schedule(seed).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "Seed %d failed. %s%nReplay it with: %s%d"
                .formatted(seed, e.getMessage(), REPLAY, seed),
            e);
      }
    }
    System.out.printf("Simulated %,d schedules, which served %,d calls%n", schedules, served);
    assertThat(served).as("calls served").isGreaterThan(5 * schedules);
  }
}
