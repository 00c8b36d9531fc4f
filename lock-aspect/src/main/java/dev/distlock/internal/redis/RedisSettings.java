package dev.distlock.internal.redis;

import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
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

  /** Once Redis has been away for a whole timeout, a caller gains nothing by waiting another. */
  StoreFault asOutageIfLong(StoreFault fault, long nanosAway) {
    boolean isLong = nanosAway > timeout.toNanos();
    return isLong && fault.kind() == Kind.REFUSED ? fault.as(Kind.OUTAGE) : fault;
  }
}
