/**
 * A Redis lock for Spring beans: {@link dev.distlock.DistributedLock} around a method, or {@link
 * dev.distlock.DistributedLocks} around a block.
 */
@NullMarked
package dev.distlock;

import org.jspecify.annotations.NullMarked;
