/** The Redis store: key layout, batches of Lua operations, connections and replicas. */
@NullMarked
package dev.distlock.internal.redis;

import org.jspecify.annotations.NullMarked;
