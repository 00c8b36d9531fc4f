package dev.distlock.internal.expression;

/** Carries the reason why a value cannot be in a key, out to where the expression is known. */
final class UnusableKeyPart extends RuntimeException {

  private static final long serialVersionUID = 1L;

  UnusableKeyPart(String reason) {
    super(reason, null, false, false);
  }
}
