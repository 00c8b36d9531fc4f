/** The Redis store: key layout, batches of Lua operations, and a connection to each primary. */
@NullMarked
package dev.distlock.internal.redis;

import org.jspecify.annotations.NullMarked;
