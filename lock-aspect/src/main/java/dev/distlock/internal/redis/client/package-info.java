/** Connections to Redis, through Lettuce or any connection factory. */
@NullMarked
package dev.distlock.internal.redis.client;

import org.jspecify.annotations.NullMarked;
