/**
 * What a node does so that locks outlive Redis's memory of them: the roll, its epochs, and
 * restoring holds. docs/recovery.md says why that is safe, and why it ends.
 */
@NullMarked
package dev.distlock.internal.redis.recovery;

import org.jspecify.annotations.NullMarked;
