package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;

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

  /** Once Redis has been away for a whole timeout, a caller gains nothing by waiting another. */
  StoreFault asOutageIfLong(StoreFault fault, long since) {
    return fault.kind() == StoreFault.Kind.REFUSED
            && clock.now() - since > settings.timeout().toNanos()
        ? fault.as(StoreFault.Kind.OUTAGE)
        : fault;
  }
}
