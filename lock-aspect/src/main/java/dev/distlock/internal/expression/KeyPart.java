package dev.distlock.internal.expression;

import org.jspecify.annotations.Nullable;

/** A value that a method has put into a key. */
record KeyPart(@Nullable Object value, Use use) {

  /** What the method took from the value. */
  enum Use {
    /** Its {@code toString()}, or "null". */
    PRINTED,

    /** Text that does not come from {@code toString()}, as with {@code %.2f}, or "null". */
    FORMATTED,

    /** The order of its elements. */
    ITERATED,

    /** Its {@code hashCode()}, or 0 for null. */
    HASHED,

    /** Its identity, whatever methods it has. */
    IDENTIFIED
  }
}
