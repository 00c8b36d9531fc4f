package dev.distlock.internal.redis;

import dev.distlock.internal.redis.recovery.RollReply;
import java.util.Optional;

/**
 * Says why a primary that answers heartbeats would still refuse a new lock.
 *
 * <p>This is only for operators. Calls are sent regardless, since a heartbeat can be a second old,
 * and a call that was refused on its word might have succeeded.
 */
final class Shortage {
  private Shortage() {}

  /** Returns the reason in words, or nothing if the heartbeat's reply shows none. */
  static Optional<String> in(RollReply roll, RedisSettings settings) {
    if (roll.outOfMemory()) {
      return Optional.of(
          "Redis is out of memory, and answers OOM to new locks. Free some memory, or raise its"
              + " maxmemory");
    }
    boolean listsReplicas = roll.replicas() != RollReply.Replicas.UNKNOWN;
    if (listsReplicas && roll.answeringReplicas() < settings.replicaAcks()) {
      return Optional.of(
          "%d of %d replicas are answering. Check the replicas, or see distributed-lock.replica-acks"
              .formatted(roll.answeringReplicas(), settings.replicaAcks()));
    }
    return Optional.empty();
  }
}
