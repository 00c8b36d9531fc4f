package dev.distlock.internal.call;

/** How a blocking call's attempt to take its keys has ended, if that did not throw. */
public sealed interface Admission permits Admission.Admitted, BusyKey {

  Admission ADMITTED = new Admitted();

  /** The call has all its keys, and must be released. */
  record Admitted() implements Admission {}
}
