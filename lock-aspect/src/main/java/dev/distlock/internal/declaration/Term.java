package dev.distlock.internal.declaration;

import org.jspecify.annotations.Nullable;

/** An expression, or a piece of one, ready to evaluate. */
interface Term {

  @Nullable Object value(Object target, Object[] args);
}
