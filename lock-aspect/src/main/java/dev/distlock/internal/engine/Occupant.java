package dev.distlock.internal.engine;

/** Whoever has a key that a caller wants. */
sealed interface Occupant permits Holder, Occupant.Described {

  /** For a hold that has not been assigned to a {@link Holder} yet. */
  Occupant THIS_PROCESS = new Described("this process");

  Occupant UNKNOWN = new Described("");

  /** Returns words for a message. */
  String describe();

  /** Someone who is known only by a description, such as the store's. */
  record Described(String describe) implements Occupant {}
}
