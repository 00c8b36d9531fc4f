/** Blocking transactions: they keep their keys, and their commits are guarded. */
@NullMarked
package dev.distlock.internal.transaction;

import org.jspecify.annotations.NullMarked;
