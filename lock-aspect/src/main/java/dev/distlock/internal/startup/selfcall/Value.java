package dev.distlock.internal.startup.selfcall;

/** What the search knows a value to be. */
sealed interface Value {

  enum Kind implements Value {
    /** The bean itself, and not its proxy. */
    BEAN,

    /** An object that has been given the bean, and whose class is nested in the bean's code. */
    NESTED_OBJECT,

    UNKNOWN
  }

  /** The unchanged argument in that slot of the method where the search began. */
  record Parameter(int slot) implements Value {}
}
