/** Finds {@link dev.distlock.DistributedLock} annotations, and checks them at start-up. */
@NullMarked
package dev.distlock.internal.declaration;

import org.jspecify.annotations.NullMarked;
