/** The checks against stale reads. None of them changes an object, a row or a transaction. */
@NullMarked
package dev.distlock.internal.reads;

import org.jspecify.annotations.NullMarked;
