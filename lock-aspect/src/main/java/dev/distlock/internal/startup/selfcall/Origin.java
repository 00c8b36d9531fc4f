package dev.distlock.internal.startup.selfcall;

/** Where a value in a method's bytecode comes from. */
sealed interface Origin {

  Origin UNKNOWN = new Unknown();

  /** Returns what is known of a value that may be either. */
  static Origin either(Origin one, Origin other) {
    return one.equals(other) ? one : UNKNOWN;
  }

  /** Computed, or different on two paths. */
  record Unknown() implements Origin {}

  /** As passed to the method. The receiver, where there is one, has index 0. */
  record Argument(int index) implements Origin {}

  /** A field of another value, or what its getter returns. */
  record Property(Origin owner, String name) implements Origin {}

  /** An object or lambda that the method makes, numbered within the method. */
  record Created(int number) implements Origin {}
}
