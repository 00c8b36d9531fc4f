package dev.distlock.demo.launcher;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * How a rush stands.
 *
 * @param orders the rows in the database
 * @param unitsLeft the stock, according to the database
 * @param mostAtOnce the most buyers who were in the checkout at one moment
 */
record Outcome(Plan plan, int orders, int unitsLeft, int mostAtOnce) {

  enum Verdict {
    /** As many orders as could be met, and the stock agrees. */
    EXACT,
    /** More orders than units. */
    OVERSOLD,
    /** The orders could be met, but the stock does not account for them. */
    MISCOUNTED,
    /** The stock agrees, but buyers went without although there were units. */
    UNDERSOLD
  }

  @JsonProperty
  Verdict verdict() {
    if (orders > plan.units()) {
      return Verdict.OVERSOLD;
    }
    if (orders + unitsLeft != plan.units()) {
      return Verdict.MISCOUNTED;
    }
    return orders == Math.min(plan.units(), plan.buyers()) ? Verdict.EXACT : Verdict.UNDERSOLD;
  }

  String summary() {
    return "%2s orders, stock says %2s left, %2s in the checkout at once: %s%s"
        .formatted(
            orders,
            unitsLeft,
            mostAtOnce,
            verdict(),
            orders > plan.units() ? " by " + (orders - plan.units()) : "");
  }
}
