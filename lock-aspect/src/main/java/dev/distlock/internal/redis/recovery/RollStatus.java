package dev.distlock.internal.redis.recovery;

import java.util.List;

/**
 * One primary's roll, as this node last read it.
 *
 * @param state whether locks are given out there, and if not, why
 * @param detail the reason in words; empty while they are
 * @param awaited during a recovery, the nodes that have yet to restore their holds
 * @param evictionPolicy {@code noeviction} also where memory has no limit; {@code unknown} where
 *     {@code INFO} is denied
 */
public record RollStatus(
    String primary,
    State state,
    String detail,
    String epoch,
    List<String> nodes,
    List<String> awaited,
    String evictionPolicy) {
  /** Whether a primary gives this node locks. */
  public enum State {
    OPEN,
    /** Not yet: the nodes are restoring their holds, or this one is joining them. */
    RECOVERING,
    UNAVAILABLE
  }
}
