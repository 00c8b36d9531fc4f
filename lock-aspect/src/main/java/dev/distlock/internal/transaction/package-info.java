/** Blocking transactions: keeping keys until they end, and guarding their commits. */
@NullMarked
package dev.distlock.internal.transaction;

import org.jspecify.annotations.NullMarked;
