package dev.distlock.internal.declaration;

/** Carries the reason why a value cannot be in a key, out to where the expression is known. */
final class UnusablePart extends RuntimeException {

  private static final long serialVersionUID = 1L;

  UnusablePart(String reason) {
    super(reason, null, false, false);
  }
}
