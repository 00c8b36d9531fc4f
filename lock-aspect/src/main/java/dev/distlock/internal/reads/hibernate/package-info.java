/** Fails the UPDATE of a number that was loaded before the lock, and has been changed since. */
@NullMarked
package dev.distlock.internal.reads.hibernate;

import org.jspecify.annotations.NullMarked;
