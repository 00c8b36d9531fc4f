/** The aspect and its advisor, plain and future results, and handles. */
@NullMarked
package dev.distlock.internal.aspect;

import org.jspecify.annotations.NullMarked;
