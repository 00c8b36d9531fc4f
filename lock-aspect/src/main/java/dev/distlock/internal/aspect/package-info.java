/**
 * Decides when a lock is needed and when its work is over: return, future, publisher or
 * transaction.
 */
@NullMarked
package dev.distlock.internal.aspect;

import org.jspecify.annotations.NullMarked;
