package dev.distlock.internal.redis;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.recovery.RollMembership;
import java.util.ArrayList;
import java.util.List;

/**
 * What {@code locks.lua} answers to a batch.
 *
 * @param verbs what each operation asked
 * @param replies what each was answered
 * @param counter the slot's fence counter afterwards, unless no operation needed it
 */
record BatchReply(List<Verb> verbs, List<Reply> replies, long counter) {
  private static final long COUNTER_NOT_READ = -1;

  static BatchReply decode(List<Verb> verbs, List<Object> elements) {
    List<Reply> replies = new ArrayList<>(verbs.size());
    for (int i = 0; i < verbs.size(); i++) {
      replies.add(Reply.decode(verbs.get(i), elements.get(i)));
    }
    return new BatchReply(verbs, replies, (Long) elements.get(verbs.size()));
  }

  boolean hasFailures() {
    for (Reply reply : replies) {
      if (reply instanceof Reply.Failed) {
        return true;
      }
    }
    return false;
  }

  boolean hasCounter() {
    return counter != COUNTER_NOT_READ;
  }

  /**
   * Returns whether the counter is below a value that this node had seen before it sent the batch.
   */
  boolean counterFellBelow(long leastCounter) {
    return leastCounter > RollMembership.SOME_COUNTER && counter < leastCounter;
  }

  /**
   * Returns the least counter for the slot's next batch. Only the repeat of an operation that has
   * just failed may start a missing counter. A later one could come after a flush.
   */
  long nextLeastCounter(boolean epochIsOpen) {
    boolean mayStart = hasFailures() && epochIsOpen;
    return Math.max(counter, mayStart ? RollMembership.NO_COUNTER : RollMembership.SOME_COUNTER);
  }
}
