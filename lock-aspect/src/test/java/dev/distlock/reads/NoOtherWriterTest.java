package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** With no other writer, taking a lock changes nothing and refuses nothing. */
class NoOtherWriterTest {

  @Test
  void randomRequestsEndTheSameWithFreshReadsOnAndOff() {
    compare(Shop.onH2());
  }

  /** Repeat one with -Dreads.seed=N, or run more with -Dreads.requests=N. */
  static void compare(Shop shop) {
    long first = Long.getLong("reads.seed", 0);
    for (long seed = first; seed < first + Long.getLong("reads.requests", 60); seed++) {
      List<String> on = RandomRequest.run(shop, seed, true);
      List<String> off = RandomRequest.run(shop, seed, false);
      assertThat(on).as("seed %d", seed).hasSameSizeAs(off);
      for (int i = 0; i < on.size(); i++) {
        assertThat(on.get(i)).as("seed %d", seed).isEqualTo(off.get(i));
      }
    }
  }
}
