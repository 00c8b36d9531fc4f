package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.store.Clock;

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
    LeaseRecords leases) {}
