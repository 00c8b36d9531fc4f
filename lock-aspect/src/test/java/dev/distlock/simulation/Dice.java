package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;

import java.util.List;
import java.util.SplittableRandom;

/** The only source of chance, so that a seed replays exactly. */
final class Dice {

  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  boolean percent(int chance) {
    return random.nextInt(100) < chance;
  }

  /** Both ends included. */
  int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  /** Returns nanoseconds, up to so many milliseconds. */
  long upTo(long millis) {
    return random.nextLong(millis * MS + 1);
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  int oneOf(int... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
