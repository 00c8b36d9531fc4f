package dev.distlock.internal.store;

/** The store's answer to an {@link Ask}. */
public sealed interface Answer {

  // Descriptions of who has a busy key.
  String SHARED = "shared holders";
  String RESTING = "the minHoldTime or oncePerPeriod of its last holder";

  /** The fence is above that of each earlier holder. */
  record Won(long fence) implements Answer {}

  /** The holder is described in words. */
  record Busy(String holder) implements Answer {}
}
