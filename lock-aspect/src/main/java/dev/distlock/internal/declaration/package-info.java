/** Reads and checks {@link dev.distlock.DistributedLock} annotations, and evaluates their keys. */
@NullMarked
package dev.distlock.internal.declaration;

import org.jspecify.annotations.NullMarked;
