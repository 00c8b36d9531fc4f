/**
 * Connections to Redis, through Lettuce, Jedis or any connection factory; and finding the
 * primaries.
 */
@NullMarked
package dev.distlock.internal.redis.client;

import org.jspecify.annotations.NullMarked;
