package dev.distlock.simulation;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the first broken rule. Thrown at once, it would vanish into one of the engine's futures.
 */
final class Verdict {

  private final Timeline time;
  private @Nullable String broken;

  Verdict(Timeline time) {
    this.time = time;
  }

  void require(boolean kept, String rule, Object... involved) {
    if (!kept && broken == null) {
      broken =
          "At %d ms, a rule was broken: %s. %s"
              .formatted(
                  time.now() / Timeline.MS,
                  rule,
                  Arrays.stream(involved).map(String::valueOf).collect(joining("; ")));
      time.trace(broken);
    }
  }

  void pronounce() {
    if (broken != null) {
      throw new AssertionError(broken);
    }
  }
}
