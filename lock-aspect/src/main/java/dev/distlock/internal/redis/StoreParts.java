package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;

/**
 * What all the shards of one store share.
 *
 * @param node this node's name, {@code pid@host:random}
 */
record StoreParts(
    String node,
    RedisSettings settings,
    RedisDriver driver,
    KeyLayout layout,
    Clock clock,
    LeaseRecords leases) {

  long now() {
    return clock.now();
  }

  Clock.Alarm after(long nanos, Runnable task) {
    return clock.at(now() + nanos, task);
  }

  /** Once Redis has been away for a whole timeout, a caller gains nothing by waiting another. */
  StoreFault asOutageIfLong(StoreFault fault, long since) {
    boolean isLong = now() - since > settings.timeout().toNanos();
    return isLong && fault.kind() == Kind.REFUSED ? fault.as(Kind.OUTAGE) : fault;
  }
}
