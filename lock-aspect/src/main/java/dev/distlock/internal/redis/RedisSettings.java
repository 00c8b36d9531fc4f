package dev.distlock.internal.redis;

import java.time.Duration;

/**
 * How to use Redis.
 *
 * @param replicaAcks how many replicas must acknowledge each lock
 */
public record RedisSettings(
    String keyPrefix, Duration timeout, Duration sessionTime, int replicaAcks) {
  /** Half the timeout, which leaves the time to try again on a new connection. */
  Duration attemptTimeout() {
    return timeout.dividedBy(2);
  }
}
