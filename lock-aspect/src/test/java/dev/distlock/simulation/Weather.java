package dev.distlock.simulation;

/**
 * What can go wrong in one schedule. Each fault is absent from some schedules, so that it does not
 * mask the others.
 *
 * @param slow the percentage of messages that are delayed, past any timeout at worst
 * @param lost the percentage of messages that are dropped
 * @param repeated the percentage of messages that arrive twice
 * @param outages how many times a node is cut off
 */
record Weather(int slow, int lost, int repeated, int outages, int pauses, int crashes) {

  static final Weather CALM = new Weather(0, 0, 0, 0, 0, 0);

  static Weather stormy(Dice dice) {
    return new Weather(
        dice.oneOf(0, 3, 25),
        dice.oneOf(0, 3, 25),
        dice.oneOf(0, 0, 20),
        dice.oneOf(0, 1, 4),
        dice.oneOf(0, 1, 4),
        dice.oneOf(0, 0, 1));
  }
}
