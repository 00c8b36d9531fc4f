package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.Member.Signature;

/** Where a value in a method comes from, as far as that method alone can tell. */
sealed interface Origin {

  /** In an instance method, {@code this} counts as the first argument. */
  Origin THIS = new Argument(0);

  Origin UNKNOWN = new Unknown();

  /** What the caller passed in that slot. */
  record Argument(int slot) implements Origin {}

  /** What that field holds, in whichever object. */
  record Field(Signature field) implements Origin {}

  /** What the instruction with that index gives. */
  record Result(int instruction) implements Origin {}

  /** A value that depends on the path taken, a changed number, or a caught exception. */
  record Unknown() implements Origin {}
}
