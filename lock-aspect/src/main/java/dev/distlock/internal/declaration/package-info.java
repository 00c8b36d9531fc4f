/**
 * Finds {@link dev.distlock.DistributedLock} annotations, and parses them into what a call needs.
 */
@NullMarked
package dev.distlock.internal.declaration;

import org.jspecify.annotations.NullMarked;
